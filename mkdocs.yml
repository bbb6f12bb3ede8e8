# For Zensical, which reads MkDocs' settings. Build with `make docs`.
site_name: sequence-env
site_description: A fast, exact reinforcement-learning environment for the board game Sequence
use_directory_urls: false # so that site/index.html opens from the disk
docs_dir: build/docs # as scripts/site_pages.py gathers them

nav:
  - Home: index.md
  - Train:
      - your-model.md
      - training.md
      - network.md
      - hidden-cards.md
      - frameworks.md
  - Compare:
      - your-bot.md
      - arena.md
      - bots.md
      - leagues.md
      - luck.md
      - statistics.md
      - review.md
  - Import:
      - api.md
      - environments.md
      - openspiel.md
      - language-models.md
      - records.md
      - speed.md
  - Play:
      - rules.md
      - variants.md
      - play.md
      - advice.md
  - Reference:
      - reference/commands.md
      - reference/game.md
      - reference/environments.md
      - reference/records.md
      - reference/bots.md
      - reference/training.md
      - reference/arena.md
      - changelog.md
  - Contribute:
      - development.md
      - recipes.md
      - kernels.md

theme:
  font: false # The site loads nothing from elsewhere.
  features: [content.code.copy, navigation.sections, navigation.top, toc.follow, toc.integrate]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # as GitHub's

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            docstring_options:
              returns_multiple_items: false
              warn_missing_types: false
              warn_unknown_params: false # A class may inherit them from another library.
            docstring_section_style: list
            extensions: [scripts/site_pages.py:Examples]
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
            show_symbol_type_toc: true
