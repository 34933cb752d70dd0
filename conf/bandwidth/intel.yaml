# Intel. "perfmon" is github.com/intel/perfmon; paths are in Linux 6.12. See docs/bandwidth.md.
format: 1

x-stores: &stores event=0xd0,umask=0x82
x-imc: &imc uncore_imc(_\d+)?
x-demand: &demand a task's reads are its demand loads only, without prefetches, so a lower bound

x-cas-broadwell: &cas-broadwell
  pmu: *imc
  dram_read: event=0x04,umask=0x03
  dram_write: event=0x04,umask=0x0c

x-cas-sapphire: &cas-sapphire
  pmu: *imc
  dram_read: event=0x05,umask=0xcf
  dram_write: event=0x05,umask=0xf0

x-cas-granite: &cas-granite
  pmu: *imc
  dram_read: ["event=0x05,umask=0xcf", "event=0x06,umask=0xcf"]
  dram_write: ["event=0x05,umask=0xf0", "event=0x06,umask=0xf0"]

x-optane: &optane
  pmem_read: event=0xe3
  pmem_write: event=0xe7

x-client-old: &client-old
  pmu: uncore_imc
  dram_read: event=0x01
  dram_write: event=0x02
  limit: 100000

x-client-free-running: &client-free-running
  pmu: uncore_imc_free_running(_\d+)?
  dram_read: event=0xff,umask=0x20
  dram_write: event=0xff,umask=0x30

x-client-cas: &client-cas
  pmu: uncore_imc_\d+
  dram_read: event=0x22
  dram_write: event=0x23
  note: a CAS command is taken for 64 bytes, which Intel does not state for this controller

x-golden-cove: &golden-cove
  pmu: cpu|cpu_core
  dram_read: event=0x2a,umask=0x01,offcore_rsp=0x184000001
  stores: *stores
  note: *demand

x-reads-to-core: &reads-to-core
  pmu: cpu
  dram_read: event=0x2a,umask=0x01,offcore_rsp=0x73c004477
  stores: *stores

platforms:
  - name: Intel Broadwell-EP
    cpus: GenuineIntel-6-4F
    source: perfmon BDX (UNC_M_CAS_COUNT, OFFCORE_RESPONSE.ALL_READS.LLC_MISS.*_DRAM)
    controllers: [*cas-broadwell]
    tasks:
      - pmu: cpu
        dram_read:
          - event=0xb7,umask=0x01,offcore_rsp=0x6040007f7
          - event=0xbb,umask=0x01,offcore_rsp=0x63bc007f7
        stores: *stores

  - name: Intel Broadwell-DE
    cpus: GenuineIntel-6-56
    source: perfmon BDW-DE (UNC_M_CAS_COUNT)
    controllers: [*cas-broadwell]

  - name: Intel Cascade Lake
    cpus: GenuineIntel-6-55-[5-9A-F]
    source: >-
      perfmon CLX (UNC_M_CAS_COUNT, UNC_M_PMM_*PQ_INSERTS,
      OCR.ALL_READS.PMM_HIT_LOCAL_PMM.ANY_SNOOP); the DRAM mask is intel/PerTaskMemBWMonitoring's
    controllers:
      - <<: [*cas-broadwell, *optane]
    tasks:
      - pmu: cpu
        dram_read: event=0xbb,umask=0x01,offcore_rsp=0x7bc0007f7
        pmem_read: event=0xb7,umask=0x01,offcore_rsp=0x3f804007f7
        stores: *stores

  - name: Intel Skylake-SP
    cpus: GenuineIntel-6-55
    source: perfmon SKX (UNC_M_CAS_COUNT); the DRAM mask is intel/PerTaskMemBWMonitoring's
    controllers: [*cas-broadwell]
    tasks:
      - pmu: cpu
        dram_read: event=0xbb,umask=0x01,offcore_rsp=0x7bc0007f7
        stores: *stores

  - name: Intel Ice Lake-SP
    cpus: GenuineIntel-6-6[AC]
    source: >-
      perfmon ICX (UNC_M_CAS_COUNT, UNC_M_PMM_*PQ_INSERTS, OCR.READS_TO_CORE.*);
      arch/x86/events/intel/uncore_snbep.c
    controllers:
      - <<: *optane
        pmu: *imc
        dram_read: event=0x04,umask=0x0f
        dram_write: event=0x04,umask=0x30
      - pmu: uncore_imc_free_running(_\d+)?
        dram_read: event=0xff,umask=0x20
        dram_write: event=0xff,umask=0x21
        pmem_read: event=0xff,umask=0x30
        pmem_write: event=0xff,umask=0x31
    tasks:
      - pmu: cpu
        dram_read: event=0xb7,umask=0x01,offcore_rsp=0x73c000477
        # LOCAL_SOCKET_PMM or REMOTE_PMM in one mask, since a core has two mask registers.
        pmem_read: event=0xbb,umask=0x01,offcore_rsp=0x703c00477
        stores: *stores

  - name: Intel Sapphire Rapids
    cpus: GenuineIntel-6-8F
    source: perfmon SPR (UNC_M_CAS_COUNT, UNC_M_PMM_*PQ_INSERTS, OCR.READS_TO_CORE.*)
    controllers:
      - <<: [*cas-sapphire, *optane]
    tasks:
      - <<: *reads-to-core
        # As on Ice Lake.
        pmem_read: event=0x2b,umask=0x01,offcore_rsp=0x703c04477

  - name: Intel Emerald Rapids
    cpus: GenuineIntel-6-CF
    source: perfmon EMR (UNC_M_CAS_COUNT, OCR.READS_TO_CORE.DRAM)
    controllers: [*cas-sapphire]
    tasks: [*reads-to-core]

  - name: Intel Granite Rapids
    cpus: GenuineIntel-6-A[DE]
    source: perfmon GNR (UNC_M_CAS_COUNT_SCH0 and SCH1, OCR.READS_TO_CORE.DRAM)
    controllers: [*cas-granite]
    tasks: [*reads-to-core]

  - name: Intel Sierra Forest
    cpus: GenuineIntel-6-AF
    source: perfmon SRF (UNC_M_CAS_COUNT_SCH0 and SCH1, OCR.DEMAND_DATA_RD.*_DRAM)
    controllers: [*cas-granite]
    tasks:
      - pmu: cpu
        dram_read:
          - event=0xb7,umask=0x01,offcore_rsp=0x184000001
          - event=0xb7,umask=0x02,offcore_rsp=0x730000001
        stores: *stores
        note: *demand

  - name: Intel Clearwater Forest
    cpus: GenuineIntel-6-DD
    source: perfmon CWF (UNC_M_CAS_COUNT_SCH0 and SCH1, OCR.DEMAND_DATA_RD.DRAM)
    controllers: [*cas-granite]
    tasks:
      - pmu: cpu
        dram_read: event=0xb7,umask=0x01,offcore_rsp=0x7bc000001
        stores: *stores
        note: *demand

  - name: Intel client, Sandy Bridge to Comet Lake
    cpus: GenuineIntel-6-(2A|3A|3C|45|46|3D|47|4E|5E|8E|9E|A5|A6)
    source: arch/x86/events/intel/uncore_snb.c (data_reads, data_writes)
    controllers: [*client-old]

  - name: Intel Ice Lake or Rocket Lake client
    cpus: GenuineIntel-6-(7D|7E|A7)
    source: arch/x86/events/intel/uncore_snb.c; perfmon ICL and RKL (OCR.DEMAND_DATA_RD.DRAM)
    controllers: [*client-old]
    tasks:
      - pmu: cpu
        dram_read: event=0xb7,umask=0x01,offcore_rsp=0x184000001
        stores: *stores
        note: *demand

  - name: Intel Tiger Lake
    cpus: GenuineIntel-6-8[CD]
    source: arch/x86/events/intel/uncore_snb.c (data_read, data_write)
    controllers: [*client-free-running]

  - name: Intel Alder Lake or Raptor Lake
    cpus: GenuineIntel-6-(97|9A|B7|BA|BF)
    source: arch/x86/events/intel/uncore_snb.c; perfmon ADL (OCR.DEMAND_DATA_RD.DRAM)
    controllers: [*client-free-running, *client-cas]
    tasks:
      - *golden-cove
      - &gracemont
        pmu: cpu_atom
        dram_read: event=0xb7,umask=0x01,offcore_rsp=0x784000001
        stores: *stores
        note: *demand

  - name: Intel Alder Lake-N
    cpus: GenuineIntel-6-BE
    source: arch/x86/events/intel/uncore_snb.c; perfmon ADL (OCR.DEMAND_DATA_RD.DRAM)
    controllers: [*client-free-running, *client-cas]
    tasks:
      - {<<: *gracemont, pmu: cpu}

  - name: Intel Meteor Lake
    cpus: GenuineIntel-6-(AA|AC|B5)
    source: arch/x86/events/intel/uncore_snb.c; perfmon MTL (OCR.DEMAND_DATA_RD.DRAM)
    controllers: [*client-free-running, *client-cas]
    tasks:
      - *golden-cove
      - {<<: *gracemont, dram_read: "event=0xb7,umask=0x01,offcore_rsp=0x184000001"}

  - name: Intel Lunar Lake
    cpus: GenuineIntel-6-BD
    source: arch/x86/events/intel/uncore_snb.c; perfmon LNL (OCR.DEMAND_DATA_RD.DRAM)
    controllers: [*client-free-running, *client-cas]
    tasks:
      - {<<: *golden-cove, dram_read: "event=0x2a,umask=0x01,offcore_rsp=0x1e780000001"}
      - {<<: *gracemont, dram_read: "event=0xb7,umask=0x01,offcore_rsp=0x1fbc000001"}

  # Intel lists no DRAM event for its efficient cores, so tasks would be counted in part only.
  - name: Intel Arrow Lake
    cpus: GenuineIntel-6-C[56]
    source: arch/x86/events/intel/uncore_snb.c; perfmon ARL (UNC_M_CAS_COUNT_RD and _WR)
    controllers: [*client-free-running, *client-cas]

names:
  - {match: 'cas_count_read(_sch[01])?', counts: dram_read}
  - {match: 'cas_count_write(_sch[01])?', counts: dram_write}
  - {match: 'unc_m_cas_count(_sch[01])?[._]rd', counts: dram_read}
  - {match: 'unc_m_cas_count(_sch[01])?[._]wr', counts: dram_write}
  - {match: 'unc_m_cas_count(_sch[01])?[._]all', counts: dram_total}
  - {match: 'llc_misses\.mem_read', counts: dram_read}
  - {match: 'llc_misses\.mem_write', counts: dram_write}
  # These CPUs have one controller, of two channels.
  - {match: data_reads, counts: dram_read, limit: 100000}
  - {match: data_writes, counts: dram_write, limit: 100000}
  - {match: 'data_read|uncore_imc_free_running\w*/read', counts: dram_read}
  - {match: 'data_write|uncore_imc_free_running\w*/write', counts: dram_write}
  - {match: data_total, counts: dram_total}
  - {match: 'unc_mc\d_rdcas_count_freerun', counts: dram_read}
  - {match: 'unc_mc\d_wrcas_count_freerun', counts: dram_write}
  - {match: 'unc_mc\d_total_reqcount_freerun', counts: dram_total}
  - {match: 'unc_m_rpq_inserts(_imc_\w+|\.pch[01])?', counts: dram_read}
  - {match: 'unc_m_wpq_inserts(_imc_\w+|\.pch[01])?', counts: dram_write}
  - {match: 'unc_m_pmm_rpq_inserts(_imc_\w+)?', counts: pmem_read}
  - {match: 'unc_m_pmm_wpq_inserts(_imc_\w+)?', counts: pmem_write}
  - {match: ddrt_read, counts: pmem_read}
  - {match: ddrt_write, counts: pmem_write}
  - {match: 'ocr_read_dram|ocr\.reads_to_core\.dram', counts: dram_read, task: true}
  - {match: 'ocr\.reads_to_core\.(local|remote)_dram', counts: dram_read, task: true}
  - {match: 'offcore_response\.all_reads\.llc_miss\.(local|remote)_dram', counts: dram_read, task: true}
  - {match: 'ocr\.demand_data_rd\.dram', counts: dram_read, task: true}
  - {match: 'ocr\.demand_data_rd\.(local|remote)_dram', counts: dram_read, task: true}
  - {match: 'ocr_read_pmem|ocr\.reads_to_core\.(local_socket|remote)_pmm', counts: pmem_read, task: true}
  - {match: 'mem_(inst|uops)_retired\.all_stores', counts: stores, task: true}
