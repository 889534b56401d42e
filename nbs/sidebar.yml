website:
  sidebar:
    contents:
      - text: Home
        href: index.ipynb
      - section: Corruption
        contents:
          - book/01_corruption.ipynb
          - book/02_simulation.ipynb
          - book/03_phi.ipynb
          - book/04_thresholds.ipynb
          - book/05_identification.ipynb
      - section: Estimating the rates
        contents:
          - book/06_range.ipynb
          - book/07_plateau.ipynb
          - book/08_knowledge.ipynb
          - book/09_intervals.ipynb
      - section: Immunity
        contents:
          - book/10_immunity.ipynb
          - book/11_regret.ipynb
          - book/12_uniqueness.ipynb
      - section: Learning
        contents:
          - book/13_models.ipynb
          - book/14_likelihood.ipynb
          - book/15_default_model.ipynb
          - book/16_calibration.ipynb
          - book/17_classifier.ipynb
      - section: Experiments
        contents:
          - book/18_experiments.ipynb
          - book/19_reproduction.ipynb
          - book/20_losses.ipynb
          - book/21_comparison.ipynb
      - section: Using the rates
        contents:
          - book/22_label_errors.ipynb
      - section: Reference
        contents:
          - reference/api.ipynb
          - reference/benchmarks.ipynb
          - reference/notation.ipynb
          - reference/bibliography.ipynb
          - reference/05_datasets.ipynb
          - reference/11_commands.ipynb
          - reference/development.ipynb
          - section: Supporting code
            contents:
              - reference/01_inputs.ipynb
              - reference/02_counts.ipynb
              - reference/03_noise.ipynb
              - reference/04_plots.ipynb
              - reference/06_summary.ipynb
              - reference/07_estimate.ipynb
              - reference/08_scikit.ipynb
              - reference/09_demo.ipynb
              - reference/10_journal.ipynb
              - reference/12_site.ipynb
              - reference/13_benchmark_code.ipynb
