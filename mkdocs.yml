site_name: gensim_glove
site_description: GloVe word vectors for people who use Gensim
use_directory_urls: false  # so that the site also works from a folder
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/hooks.py]
extra_css: [wide.css]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.indexes, toc.follow]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/hooks.py]
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            group_by_category: false
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - install.md
  - tutorial.md
  - Guides:
      - word2vec.md
      - tables.md
      - graphs.md
      - updating.md
      - texts.md
      - libraries.md
      - large.md
      - change.md
      - evaluation.md
      - gpu.md
  - Reference:
      - reference/index.md
      - reference/model.md
      - reference/corpora.md
      - reference/settings.md
      - reference/counts.md
      - reference/texts.md
      - reference/studies.md
      - reference/evaluation.md
      - reference/files.md
      - cli.md
      - files.md
  - Evidence:
      - figures.md
      - recipe.md
      - paper.md
  - Project:
      - changelog.md
      - contributing.md
      - architecture.md
      - Licence: licence.md
