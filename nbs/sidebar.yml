website:
  sidebar:
    contents:
      - text: Home
        href: index.ipynb
      - preface.ipynb
      - section: Guides
        contents:
          - guides/noisy_labels.ipynb
          - guides/rule_labels.ipynb
          - guides/positive_unlabelled.ipynb
          - guides/judge.ipynb
          - guides/win_rates.ipynb
          - guides/leaderboard.ipynb
          - guides/choose_judge.ipynb
          - guides/new_version.ipynb
          - guides/odds_ratios.ipynb
          - guides/mending.ipynb
          - guides/several_labellers.ipynb
          - guides/own_models.ipynb
          - guides/neural_networks.ipynb
          - guides/experiments.ipynb
          - guides/trust.ipynb
          - guides/dask.ipynb
      - section: "Part I: The paper"
        contents:
          - book/paper/00_map.ipynb
          - book/paper/01_corruption.ipynb
          - book/paper/02_phi.ipynb
          - book/paper/03_thresholds.ipynb
          - book/paper/04_identification.ipynb
          - book/paper/05_range.ipynb
          - book/paper/06_immunity.ipynb
          - book/paper/07_regret.ipynb
          - book/paper/08_uniqueness.ipynb
          - book/paper/09_models.ipynb
          - book/paper/10_method.ipynb
          - book/paper/11_protocol.ipynb
          - book/paper/12_reproduction.ipynb
          - book/paper/supplement.ipynb
      - section: "Part II: Random errors"
        contents:
          - book/rates/13_plateau.ipynb
          - book/rates/14_pu_estimators.ipynb
          - book/rates/15_intervals.ipynb
          - book/rates/16_calibration.ipynb
          - book/rates/17_correction.ipynb
          - book/rates/18_losses.ipynb
          - book/rates/19_label_errors.ipynb
      - section: "Part III: Real errors"
        contents:
          - book/truth/20_instance_dependent.ipynb
          - book/truth/21_metrics.ipynb
          - book/truth/22_estimator.ipynb
          - book/truth/23_bootstrap.ipynb
          - book/truth/24_regression.ipynb
          - book/truth/25_prevalence.ipynb
          - book/truth/26_planning.ipynb
          - book/truth/27_simultaneous.ipynb
          - book/truth/28_patterns.ipynb
          - book/truth/29_pseudo_labels.ipynb
          - book/truth/30_cross_fitting.ipynb
          - book/truth/31_label_cleaning.ipynb
          - book/truth/32_dawid_skene.ipynb
          - book/truth/33_tempering.ipynb
          - book/truth/34_equations.ipynb
      - section: Reference
        contents:
          - reference/api.ipynb
          - reference/benchmarks.ipynb
          - reference/notation.ipynb
          - reference/bibliography.ipynb
          - reference/datasets.ipynb
          - reference/commands.ipynb
          - reference/formats.ipynb
          - reference/development.ipynb
