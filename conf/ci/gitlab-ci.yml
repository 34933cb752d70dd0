# For .gitlab-ci.yml, with runners that have dutprof, reach the devices and share /srv/dutprof.
# The run directory lies outside the checkout, so that a retry finds it and resumes.
stages: [profile, report]

variables:
  RUNS: /srv/dutprof/$CI_PIPELINE_ID

profile:
  stage: profile
  tags: [lab]
  rules: [{if: '$CI_PIPELINE_SOURCE == "schedule"'}]
  parallel: 4
  timeout: 6h
  retry: {max: 2, exit_codes: [75, 137]}
  script:
    - dutprof run nightly.yaml --inventory lab.yaml --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
      --run-dir "$RUNS/shard-$CI_NODE_INDEX"

report:
  stage: report
  tags: [lab]
  rules: [{if: '$CI_PIPELINE_SOURCE == "schedule"', when: always}]
  script:
    - cp -r "$RUNS" runs
    - dutprof report runs/shard-* -o runs/report
  artifacts:
    when: always
    paths: [runs]
    exclude: ["runs/**/*perf.data*"]
    reports: {junit: runs/report/junit.xml}
