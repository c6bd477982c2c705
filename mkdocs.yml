site_name: compose
site_dir: build/site
strict: true
use_directory_urls: false
hooks: [tools/site_hooks.py]  # With these, paths below start at the repository's root.
watch: [README.md]
extra_css: [docs/site.css]

theme:
  name: material
  font: false  # Nothing is loaded from another host.
  features: [content.code.copy, navigation.footer, navigation.indexes, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

plugins:
  - search: {separator: '[\s\-,:=()\[\]"/]+|\.(?!\d)'}  # It finds a name inside code too.

markdown_extensions:
  - md_in_html
  - pymdownx.escapeall  # As on GitHub, a backslash also escapes <, $ and @.
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # As on GitHub.

validation: {omitted_files: warn, absolute_links: warn, anchors: warn}
not_in_nav: /docs/reference/api/

nav:
  - Home: README.md
  - Guide:
      - docs/guide/start.md
      - docs/guide/choose.md
      - docs/guide/classify.md
      - docs/guide/search.md
      - docs/guide/explain.md
      - docs/guide/vectors.md
      - docs/guide/baselines.md
      - docs/guide/train.md
      - docs/guide/deploy.md
      - docs/guide/extend.md
  - Reference:
      - docs/reference/README.md
      - Calls:
          - docs/reference/composers.md
          - docs/reference/api.md
          - docs/reference/command-line.md
          - docs/reference/text-files.md
      - Methods:
          - docs/reference/methods.md
          - docs/reference/order-aware.md
          - docs/reference/structured.md
          - docs/reference/learned.md
          - docs/reference/pooling.md
          - docs/reference/postprocessing.md
      - Word vectors:
          - docs/reference/tables.md
          - docs/reference/published-tables.md
          - docs/reference/mini-en-1.md
          - docs/reference/distilling.md
          - docs/reference/count-spaces.md
      - Looking inside:
          - docs/reference/explaining.md
          - docs/reference/exploring.md
      - Deployment:
          - docs/reference/storage.md
          - docs/reference/dask.md
          - docs/reference/adapters.md
      - Evaluation:
          - docs/reference/evaluation.md
          - docs/reference/paper-tables.md
          - docs/reference/evaluation-data.md
      - Tasks:
          - docs/reference/tasks-own.md
          - docs/reference/tasks-transfer.md
          - docs/reference/tasks-retrieval.md
          - docs/reference/tasks-phrases.md
          - docs/reference/tasks-probing.md
          - docs/reference/tasks-decanlp.md
  - Results:
      - docs/results/README.md
      - docs/results/methods.md
      - docs/results/classification.md
      - docs/results/search.md
      - docs/results/german.md
      - docs/results/order.md
      - docs/results/counts.md
      - docs/results/learned.md
      - docs/results/pretraining.md
      - docs/results/speed.md
  - Notebooks: notebooks/README.md
  - Samples: data/README.md
  - docs/contributing.md
