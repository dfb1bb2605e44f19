"""What MkDocs cannot read from docs/ or the source alone: the pages that stand elsewhere, and the settings."""

import inspect
import itertools
import posixpath
import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File

import gensim_glove
from gensim_glove.settings import PAPER, SETTINGS, Settings, describe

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
    """In the order of `Settings`, under the headings that it has as comments."""
    for heading, name in re.findall(r"^    (?:# (.+)|(\w+): )", inspect.getsource(Settings), re.M):
        yield f"## {heading}" if heading else f"### `{name}`\n\n{values_of(name)}\n\n{describe(name)}"


def values_of(name):
    setting = SETTINGS[name]
    values = f"Default: `{setting.default!r}`."
    if name in PAPER:
        values += f" In `Glove.paper`: `{PAPER[name]!r}`."
    if setting.most <= 10_000:  # higher limits only guard against overflow
        values += f" At most {setting.most:,}."
    return values


class Docstrings(griffe.Extension):
    """Adapts this package's docstrings for mkdocstrings."""

    def on_object(self, *, obj, **_):
        if obj.docstring is None:
            return
        if re.search(r"^\{settings\}$", obj.docstring.value, re.M):
            link_to_settings(obj)
        for section in list(obj.docstring.parsed):
            if section.kind is griffe.DocstringSectionKind.parameters:
                section.value = list(regrouped(section.value))
            elif section.kind is griffe.DocstringSectionKind.returns and not section.value[0].description:
                obj.docstring.parsed.remove(section)  # a bare type would show as an unfinished sentence


def link_to_settings(obj):
    """Send readers to the settings' page, and show each default's value in place of its name."""
    parameters = inspect.signature(getattr(gensim_glove, obj.name)).parameters
    for parameter in obj.parameters:
        if parameter.name in SETTINGS:
            parameter.default = repr(parameters[parameter.name].default)
    link = "Keywords that are not listed here are [settings](settings.md).\n\n"
    text = obj.docstring.value.replace("{settings}\n", "")
    obj.docstring.value = text.replace("Parameters\n---", f"{link}Parameters\n---")


def regrouped(parameters):
    """Griffe gives all the names of one entry the first one's type and default. The signature has the defaults."""
    for description, (first, *others) in itertools.groupby(parameters, key=lambda parameter: parameter.description):
        names = ", ".join(parameter.name for parameter in (first, *others))
        yield griffe.DocstringParameter(names, description=description, annotation=None if others else first.annotation)
