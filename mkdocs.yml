site_name: wordkin
strict: true
use_directory_urls: false # so that the site opens from the disk, with no server
hooks: [docs/site_hooks.py]
exclude_docs: |
  *.py
  __pycache__/
not_in_nav: |
  /repository/
watch: [README.md, src]

theme:
  name: material
  font: false # fetch nothing from other hosts
  features: [content.code.copy, navigation.sections]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Getting started:
      - tutorial.md
      - migrating.md
  - Preparing data:
      - tokenizers.md
      - phrases.md
      - tables.md
  - Training:
      - Word vectors: training.md
      - subwords.md
      - classifier.md
      - tuning.md
      - documents.md
      - recommending.md
      - graphs.md
      - scaling.md
      - gpu.md
  - Filtering a corpus:
      - filtering.md
      - thresholds.md
      - pipelines.md
  - Using a model:
      - queries.md
      - comparing.md
      - explorer.md
      - plots.md
      - embedding.md
      - mean-vectors.md
      - compressing.md
      - files.md
      - deploying.md
  - Reference:
      - api.md
      - limits.md
      - performance.md
  - How it works:
      - maths.md
      - maths.zh.md
      - internals.md

markdown_extensions:
  - toc: { permalink: true, toc_depth: 3 }
  - pymdownx.superfences:
      custom_fences: [{ name: math, class: math }]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/site_hooks.py:ForReading]
            heading_level: 3
            inherited_members: true
            line_length: 80
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
