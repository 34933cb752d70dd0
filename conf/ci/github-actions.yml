# For .github/workflows/, with a self-hosted runner that has dutprof and reaches the devices.
name: Nightly profiles
on:
  schedule: [{cron: "0 2 * * *"}]
  workflow_dispatch:
concurrency: dutprof-nightly
permissions: {contents: read}

jobs:
  profile:
    runs-on: self-hosted
    timeout-minutes: 360
    env:
      # Outside the checkout, so that "Re-run jobs" finds it and resumes.
      RUN: /srv/dutprof/${{ github.run_id }}
    steps:
      - uses: actions/checkout@v4
      - name: Profile, and resume after a temporary failure
        run: |
          for pause in 0 120 600; do
            sleep "$pause"
            dutprof run nightly.yaml --inventory lab.yaml --run-dir "$RUN" && exit
            status=$?
            [ "$status" = 75 ] || break
          done
          exit "$status"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: dutprof-${{ github.run_attempt }}
          path: |
            ${{ env.RUN }}
            !${{ env.RUN }}/**/*perf.data*
