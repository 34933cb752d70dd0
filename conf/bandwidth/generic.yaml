# Any CPU whose kernel names its controllers' events in sysfs. See docs/bandwidth.md.
format: 1

platforms:
  - name: Unknown CPU, by the kernel's event aliases
    cpus: .*
    source: the aliases in Linux 6.12, arch/x86/events/intel/uncore_snb*.c and drivers/perf
    controllers:
      - pmu: uncore_imc(_\d+)?
        dram_read: [cas_count_read_sch0, cas_count_read_sch1]
        dram_write: [cas_count_write_sch0, cas_count_write_sch1]
      - pmu: uncore_imc(_\d+)?
        dram_read: cas_count_read
        dram_write: cas_count_write
      - pmu: uncore_imc(_\d+)?
        dram_read: data_reads
        dram_write: data_writes
      - pmu: uncore_imc_free_running(_\d+)?
        dram_read: data_read
        dram_write: data_write
      - pmu: uncore_imc_free_running(_\d+)?
        dram_read: read
        dram_write: write
      - pmu: nvidia_scf_pmu_\d+
        dram_read: cmem_rd_data * 32
        dram_write: cmem_wr_total_bytes * 1
        limit: 1000000
      - pmu: ali_drw_[0-9a-f]+
        dram_read: hif_rd
        dram_write: [hif_wr, hif_rmw]
      - pmu: arm_cmn(_\d+)?
        dram_total: [hnf_mc_reqs, hnf_mc_retries * -64]
        limit: 2000000
        note: the mesh's requests to memory, less retries, are an approximate measure
