"""What MkDocs cannot read from docs/ or the source alone: the pages that stand elsewhere, and the settings."""

import inspect
import posixpath
import re
import typing
from pathlib import Path

import griffe
from mkdocs.structure.files import File

import gensim_glove
from gensim_glove.settings import PAPER, SETTINGS, Settings, describe, names_of

ROOT = Path(__file__).parents[1]
#: The site's name for each page outside docs/.
ELSEWHERE = {"README.md": "index.md", "CHANGELOG.md": "changelog.md", "LICENSE": "licence.md"}
SOURCES = {page: source for source, page in ELSEWHERE.items()}


def on_files(files, config):
    for source, page in ELSEWHERE.items():
        files.append(File.generated(config, page, content=(ROOT / source).read_text(encoding="utf-8")))


def on_page_markdown(markdown, page, **_):
    """Links are written to work in the repository, so point them to where the site has each file."""
    name = page.file.src_uri
    folder = posixpath.dirname(SOURCES.get(name, f"docs/{name}"))

    def on_site(link):
        source = posixpath.normpath(posixpath.join(folder, link[0]))
        return posixpath.relpath(ELSEWHERE.get(source, source.removeprefix("docs/")), posixpath.dirname(name) or ".")

    markdown = re.sub(r"(?<=\]\()[\w./-]+(?=[#)])", on_site, markdown)
    return markdown.replace("<!-- settings -->", "\n\n".join(settings_page()))


def settings_page():
    """A section for each stage. A setting that several share stands under the last."""
    stages = typing.get_type_hints(Settings)
    home = {name: title for title, stage in stages.items() for name in names_of(stage)}
    for title, stage in stages.items():
        yield f"## {title.capitalize()}\n\n{stage.__doc__}"
        for name in names_of(stage):
            if home[name] == title:
                yield f"### `{name}`\n\n{describe(name)}\n\n{values_of(name)}"


def values_of(name):
    setting = SETTINGS[name]
    values = f"Default: `{setting.default!r}`."
    if name in PAPER:
        values += f" In `Glove.paper`: `{PAPER[name]!r}`."
    if setting.most <= 10_000:  # higher limits only guard against overflow
        values += f" At most {setting.most:,}."
    return values


class SettingsInSignatures(griffe.Extension):
    """Where a docstring has `{settings}`, link to their page, and show each default's value in place of its name."""

    def on_object(self, *, obj, **_):
        if not obj.docstring or not re.search(r"^\{settings\}$", obj.docstring.value, re.M):
            return
        parameters = inspect.signature(getattr(gensim_glove, obj.name)).parameters
        for parameter in obj.parameters:
            if parameter.name in SETTINGS:
                parameter.default = repr(parameters[parameter.name].default)
        obj.docstring.value = obj.docstring.value.replace("{settings}\n", "").replace(
            "Parameters\n---", "The other keywords are [settings](settings.md).\n\nParameters\n---"
        )
