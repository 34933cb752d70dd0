# dutprof exec --inventory conf/inventory.yaml --select board=samus -- uptime
format: 1

defaults:                           # each device may override any of these
  host_key: accept-new
  labels: {pool: nightly}
  vars: {arch: amd64}

devices:
  samus-1:
    address: root@samus-1.lab.example
    labels: {board: samus}
  samus-2:
    address: root@samus-2.lab.example:2222
    labels: {board: samus, pool: [nightly, presubmit]}
  graviton:                         # without an address, the name is a host or an ssh_config alias
    sudo: true
    device_dir: /data/dutprof
    labels: {board: c7g}
    vars: {arch: arm64}
