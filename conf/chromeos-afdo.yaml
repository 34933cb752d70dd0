# Chrome's AutoFDO profile on ChromeOS, as the autotest telemetry_AFDOGenerate makes it:
#   dutprof run chromeos-afdo.yaml --device root@DUT --identity testing_rsa --host-key ignore \
#       --args "ignore_failures=True local=True gs_test_location=True"
# docs/switching.md tells what differs.
name: chromeos-afdo

vars:
  arch: amd64
  ignore_failures: "False"
  local: "False"
  minimal_telemetry: "False"
  servo_host: ""  # accepted, and not used
  servo_port: ""

  # Where this host keeps Telemetry: the lab's staged copy, and the checkout for local=True.
  staged_telemetry: /usr/local/telemetry/src
  local_telemetry: /var/cache/chromeos-cache/distfiles/target/chrome-src/src
  lab_zone: cros.corp.google.com

  board: {run: cat /etc/lsb-release, match: '^CHROMEOS_RELEASE_BOARD=(\S+)'}
  version: {run: /opt/google/chrome/chrome --version, match: '[0-9]+(?:\.[0-9]+){3}'}

  # A device is in the lab if its short name is in the lab's DNS zone.
  gs_test_location:
    where: host
    run: |
      if getent hosts "${DUTPROF_ADDRESS%%.*}.$DUTPROF_LAB_ZONE" >/dev/null
      then echo False; else echo True; fi

require: {board: [lumpy, chell, samus]}

# Telemetry would otherwise do this itself, and reboot the device under perf. After a reboot
# here, the run starts over and finds the remount possible.
setup:
  - name: writable root file system
    timeout: 10m
    run: |
      ! grep -q '^[^ ]* / [^ ]* ro[, ]' /proc/mounts || mount -o remount,rw / || {
        trap '' TERM
        /usr/share/vboot/bin/make_dev_ssd.sh --remove_rootfs_verification --force &&
          reboot && sleep 600
      }

record:
  args: [-a, -e, r20c4, -c, 200003, -b]
  target: /opt/google/chrome/chrome

retries: 1
ignore_failures: "{ignore_failures}"

x-telemetry: &telemetry
  where: host
  when: {minimal_telemetry: false}
  timeout: 150m
  run: |
    case $DUTPROF_LOCAL in
      [Tt]rue | TRUE | [Yy]es) source=$DUTPROF_LOCAL_TELEMETRY ;;
      *) source=$DUTPROF_STAGED_TELEMETRY ;;
    esac
    case $DUTPROF_BENCHMARK in
      loading.desktop) set -- --pageset-repeat=1 --story-tag-filter=typical ;;
      rendering.desktop) set -- --pageset-repeat=1 --story-tag-filter=tough_canvas ;;
    esac
    exec "$source/tools/perf/run_benchmark" --verbose --browser=cros-chrome \
      --remote="$DUTPROF_ADDRESS" --remote-ssh-port="$DUTPROF_PORT" \
      ${DUTPROF_IDENTITY:+--identity="$DUTPROF_IDENTITY"} "$DUTPROF_BENCHMARK" "$@"

benchmarks:
  - {name: loading.desktop, <<: *telemetry}
  - {name: rendering.desktop, <<: *telemetry}
  - {name: octane, <<: *telemetry}
  - {name: kraken, <<: *telemetry}
  - {name: speedometer2, <<: *telemetry}
  - name: telemetry_AFDOGenerateClient
    when: {minimal_telemetry: true}
    retries: 0
    timeout: 150m
    run: |
      cd /usr/local/autotest && bin/autotest_client tests/telemetry_AFDOGenerateClient/control &&
        grep -q 'END GOOD.*telemetry_AFDOGenerateClient' results/default/status

# Builders find a profile by its name and one bucket is public, so no manifest goes there.
publish:
  name: chromeos-chrome-{arch}-{version}.perf.data
  manifest: false
  acl: project-private
  to:
    - when: {gs_test_location: true}
      url: gs://chromeos-throw-away-bucket/afdo-job/canonicals/
    - when: {board: lumpy}
      url: gs://chromeos-prebuilt/afdo-job/canonicals/
    - when: {board: chell}
      url: gs://chromeos-toolchain-artifacts/afdo/unvetted/benchmark/
    - when: {board: samus}
      url: gs://chromeos-throw-away-bucket/afdo-job/llvm/benchmarks/
      acl: public-read
