# AMD. Paths are under tools/perf/pmu-events/arch/x86 in Linux. See docs/bandwidth.md.
format: 1

x-fabric: &fabric
  pmu: amd_df
  dram_total:
    - event=0x07,umask=0x38
    - event=0x47,umask=0x38
    - event=0x87,umask=0x38
    - event=0xc7,umask=0x38
    - event=0x107,umask=0x38
    - event=0x147,umask=0x38
    - event=0x187,umask=0x38
    - event=0x1c7,umask=0x38
  note: AMD calls these counts approximate, and defines them for one NUMA node a socket (NPS1)

x-umc: &umc
  pmu: amd_umc(_\d+)?
  dram_read: event=0x0a,rdwrmask=1
  dram_write: event=0x0a,rdwrmask=2

x-fills: &fills
  pmu: cpu
  dram_read: event=0x44,umask=0x48
  stores: event=0x29,umask=0x02
  note: a task's reads are its L1 fills from DRAM or I/O, without L2 prefetches, so a lower bound

platforms:
  - name: AMD Zen 1
    cpus: AuthenticAMD-23-[12]?[0-9A-F]
    source: Linux 6.12, amdzen1/data-fabric.json
    controllers: [*fabric]

  - name: AMD Zen 2
    cpus: AuthenticAMD-23-[0-9A-F]+
    source: Linux 6.12, amdzen2/data-fabric.json and memory.json (local and remote umasks joined)
    controllers: [*fabric]
    tasks:
      - <<: *fills
        dram_read: ["event=0x43,umask=0x48", "event=0x59,umask=0x48", "event=0x5a,umask=0x48"]

  - name: AMD Zen 3
    cpus: AuthenticAMD-25-[245]?[0-9A-F]
    source: Linux 6.12, amdzen3/data-fabric.json and memory.json (local and remote umasks joined)
    controllers: [*fabric]
    tasks: [*fills]

  - name: AMD Zen 4
    cpus: AuthenticAMD-25-[0-9A-F]+
    source: Linux 6.12, amdzen4/memory-controller.json, data-fabric.json, cache.json and memory.json
    controllers:
      - *umc
      - pmu: amd_df
        note: the kernel has no amd_umc, so this is the fabric's processor traffic, without I/O
        # Twelve channels, from this socket and then from the other.
        dram_read:
          - event=0x1f,umask=0x7fe
          - event=0x5f,umask=0x7fe
          - event=0x9f,umask=0x7fe
          - event=0xdf,umask=0x7fe
          - event=0x11f,umask=0x7fe
          - event=0x15f,umask=0x7fe
          - event=0x19f,umask=0x7fe
          - event=0x1df,umask=0x7fe
          - event=0x21f,umask=0x7fe
          - event=0x25f,umask=0x7fe
          - event=0x29f,umask=0x7fe
          - event=0x2df,umask=0x7fe
          - event=0x1f,umask=0xbfe
          - event=0x5f,umask=0xbfe
          - event=0x9f,umask=0xbfe
          - event=0xdf,umask=0xbfe
          - event=0x11f,umask=0xbfe
          - event=0x15f,umask=0xbfe
          - event=0x19f,umask=0xbfe
          - event=0x1df,umask=0xbfe
          - event=0x21f,umask=0xbfe
          - event=0x25f,umask=0xbfe
          - event=0x29f,umask=0xbfe
          - event=0x2df,umask=0xbfe
        dram_write:
          - event=0x1f,umask=0x7ff
          - event=0x5f,umask=0x7ff
          - event=0x9f,umask=0x7ff
          - event=0xdf,umask=0x7ff
          - event=0x11f,umask=0x7ff
          - event=0x15f,umask=0x7ff
          - event=0x19f,umask=0x7ff
          - event=0x1df,umask=0x7ff
          - event=0x21f,umask=0x7ff
          - event=0x25f,umask=0x7ff
          - event=0x29f,umask=0x7ff
          - event=0x2df,umask=0x7ff
          - event=0x1f,umask=0xbff
          - event=0x5f,umask=0xbff
          - event=0x9f,umask=0xbff
          - event=0xdf,umask=0xbff
          - event=0x11f,umask=0xbff
          - event=0x15f,umask=0xbff
          - event=0x19f,umask=0xbff
          - event=0x1df,umask=0xbff
          - event=0x21f,umask=0xbff
          - event=0x25f,umask=0xbff
          - event=0x29f,umask=0xbff
          - event=0x2df,umask=0xbff
    tasks: [*fills]

  - name: AMD Zen 5
    cpus: AuthenticAMD-26-[12467]?[0-9A-F]
    source: Linux, amdzen5/memory-controller.json, load-store.json and data-fabric.json
    controllers:
      - *umc
      - pmu: amd_df
        note: the kernel has no amd_umc, so this is the fabric's traffic
        dram_read:
          - event=0x1f,umask=0xffe
          - event=0x5f,umask=0xffe
          - event=0x9f,umask=0xffe
          - event=0xdf,umask=0xffe
          - event=0x11f,umask=0xffe
          - event=0x15f,umask=0xffe
          - event=0x19f,umask=0xffe
          - event=0x1df,umask=0xffe
          - event=0x21f,umask=0xffe
          - event=0x25f,umask=0xffe
          - event=0x29f,umask=0xffe
          - event=0x2df,umask=0xffe
        dram_write:
          - event=0x1f,umask=0xfff
          - event=0x5f,umask=0xfff
          - event=0x9f,umask=0xfff
          - event=0xdf,umask=0xfff
          - event=0x11f,umask=0xfff
          - event=0x15f,umask=0xfff
          - event=0x19f,umask=0xfff
          - event=0x1df,umask=0xfff
          - event=0x21f,umask=0xfff
          - event=0x25f,umask=0xfff
          - event=0x29f,umask=0xfff
          - event=0x2df,umask=0xfff
    tasks: [*fills]

names:
  - {match: 'umc_cas_cmd\.rd', counts: dram_read}
  - {match: 'umc_cas_cmd\.wr', counts: dram_write}
  - {match: 'umc_cas_cmd\.all', counts: dram_total}
  - {match: 'dram_channel_data_controller_\d', counts: dram_total}
  - {match: 'local_or_remote_socket_read_data_beats_dram_\d+', counts: dram_read}
  - {match: 'local_or_remote_socket_write_data_beats_dram_\d+', counts: dram_write}
  - {match: '(local|remote)_(processor|socket)_read_data_beats_(cs|dram_)\d+', counts: dram_read}
  - {match: '(local|remote)_(processor|socket)_write_data_beats_(cs|dram_)\d+', counts: dram_write}
  - {match: 'ls_any_fills_from_sys\.dram_io_all', counts: dram_read, task: true}
  - {match: 'ls_any_fills_from_sys\.all_dram_io', counts: dram_read, task: true}
  - {match: 'ls_any_fills_from_sys\.(dram_io_(near|far)|mem_io_(local|remote))', counts: dram_read, task: true}
  - {match: 'ls_dispatch\.store_dispatch', counts: stores, task: true}
