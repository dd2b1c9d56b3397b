site_name: tibwer
site_description: Error rates for Tibetan speech and text recognition
site_dir: build/site
use_directory_urls: false  # so that the built manual also opens from a folder

theme:
  name: material
  font: false  # the system's fonts: the manual fetches nothing
  features: [content.code.copy, navigation.sections]

nav:
  - index.md
  - which-metric.md
  - Guides:
      - guides/speech.md
      - guides/recording.md
      - guides/ocr.md
      - guides/no-references.md
      - guides/paper.md
      - guides/fix.md
      - guides/training.md
      - guides/scale.md
      - guides/service.md
  - Reference:
      - command.md
      - python.md
      - metrics.md
      - files.md
      - recordings.md
      - volumes.md
      - references.md
      - segmenters.md
      - tagger.md
      - statistics.md
      - analyses.md
      - reports.md
      - hugging-face.md
  - API:
      - api/core.md
      - api/segment.md
      - api/stats.md
      - api/hf.md
      - api/extend.md
  - Project:
      - performance.md
      - algorithm.md
      - migrating.md
      - contributing.md

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

exclude_docs: |
  *.py
  __pycache__/

hooks: [docs/api/generate.py]

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/api/generate.py]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            show_bases: false
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
