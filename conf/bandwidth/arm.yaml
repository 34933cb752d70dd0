# Arm servers. A CPU is its MIDR, as perf prints it; paths are in Linux 6.12. See docs/bandwidth.md.
format: 1

x-neoverse: &neoverse
  pmu: armv[89]_\w+
  dram_read: event=0x37
  stores: event=0x67
  note: a task's reads are its last-level read misses, which are unproven as a measure of bandwidth

platforms:
  - name: NVIDIA Grace
    cpus: 0x0000000041.fd4f.
    source: >-
      drivers/perf/arm_cspmu/nvidia_cspmu.c; the units from LIKWID's groups/nvidia_grace/MEM.txt;
      tools/perf/pmu-events/arch/arm64 (LL_CACHE_MISS_RD, MEM_ACCESS_WR)
    controllers:
      - pmu: nvidia_scf_pmu_\d+
        dram_read: event=0x1a5 * 32
        dram_write: event=0x1db * 1
        limit: 1000000
    tasks: [*neoverse]

  - name: Alibaba Yitian 710
    cpus: 0x0000000041.fd49.
    source: >-
      Documentation/admin-guide/perf/alibaba_pmu.rst; tools/perf/pmu-events/arch/arm64 (hif_rd,
      hif_wr, hif_rmw, LL_CACHE_MISS_RD, MEM_ACCESS_WR)
    controllers:
      - pmu: ali_drw_[0-9a-f]+
        dram_read: event=0x2
        dram_write: [event=0x1, event=0x3]
    tasks: [*neoverse]

  - name: Arm Neoverse with CMN
    cpus: 0x0000000041.fd(0c|40|49|4f).
    source: >-
      drivers/perf/arm-cmn.c; 64 bytes a request from aws/aws-graviton-getting-started's perfrunbook;
      tools/perf/pmu-events/arch/arm64 (LL_CACHE_MISS_RD, MEM_ACCESS_WR)
    controllers:
      - &mesh
        pmu: arm_cmn(_\d+)?
        dram_total: [hnf_mc_reqs, hnf_mc_retries * -64]
        limit: 2000000
        note: the mesh's requests to memory, less retries, are an approximate measure
      # A CMN-700 may have HN-S nodes instead, as in Graviton4.
      - {<<: *mesh, dram_total: [hns_mc_reqs_local_all, hns_mc_retries_local * -64]}
    tasks: [*neoverse]

names:
  - {match: cmem_rd_data, counts: dram_read, bytes: 32}
  - {match: cmem_wr_total_bytes, counts: dram_write, bytes: 1}
  - {match: hif_rd, counts: dram_read}
  - {match: hif_wr|hif_rmw, counts: dram_write}
  - {match: hnf_mc_reqs, minus: hnf_mc_retries, counts: dram_total}
  - {match: hns_mc_reqs_local_all, minus: hns_mc_retries_local, counts: dram_total}
  - {match: ll_cache_miss_rd, counts: dram_read, task: true}
  - {match: mem_access_wr, counts: stores, task: true}
