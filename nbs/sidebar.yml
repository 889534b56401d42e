website:
  sidebar:
    contents:
      - text: Home
        href: index.ipynb
      - section: Guides
        contents:
          - guides/noisy_labels.ipynb
          - guides/positive_unlabelled.ipynb
          - guides/rule_labels.ipynb
          - guides/trust.ipynb
          - guides/dask.ipynb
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
          - book/23_metrics.ipynb
          - book/24_evaluation.ipynb
          - book/25_selection.ipynb
          - book/26_curves.ipynb
      - section: Checking the assumptions
        contents:
          - book/27_audits.ipynb
          - book/28_dependence.ipynb
          - book/29_groups.ipynb
      - section: Reference
        contents:
          - reference/api.ipynb
          - reference/benchmarks.ipynb
          - reference/notation.ipynb
          - reference/bibliography.ipynb
          - reference/21_datasets.ipynb
          - reference/24_commands.ipynb
          - reference/12_saving.ipynb
          - reference/development.ipynb
          - section: Supporting code
            contents:
              - reference/01_inputs.ipynb
              - reference/02_labels.ipynb
              - reference/03_noise.ipynb
              - reference/04_tables.ipynb
              - reference/05_dask.ipynb
              - reference/06_counts.ipynb
              - reference/07_binning.ipynb
              - reference/06_weights.ipynb
              - reference/08_estimate.ipynb
              - reference/09_summary.ipynb
              - reference/10_reports.ipynb
              - reference/11_plots.ipynb
              - reference/13_scikit.ipynb
              - reference/14_features.ipynb
              - reference/15_equal_rows.ipynb
              - reference/16_audit.ipynb
              - reference/17_weighting.ipynb
              - reference/16_sample.ipynb
              - reference/18_sheets.ipynb
              - reference/19_sources.ipynb
              - reference/20_audited_fit.ipynb
              - reference/22_journal.ipynb
              - reference/23_demo.ipynb
              - reference/25_benchmark_code.ipynb
              - reference/26_scale_code.ipynb
              - reference/28_worlds.ipynb
              - reference/29_coverage_code.ipynb
              - reference/27_site.ipynb
