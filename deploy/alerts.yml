# Trouble that was observed pages. A forecast only opens a ticket.
# increase() misses what came before a series' first scrape, hence the clauses on the JVM's start.
# A series that a source cannot see is absent, and its rule stays silent.
# No rule uses a metric that --micrometer renames.
groups:
  - name: jgctop
    rules:
      - alert: JvmOutOfMemory
        expr: >-
          increase(jgctop_out_of_memory_errors_total[5m]) > 0
          or (jgctop_out_of_memory_errors_total > 0
              unless jgctop_out_of_memory_errors_total offset 5m)
          and (time() - jgctop_jvm_start_time_seconds < 300)
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.application }} threw an OutOfMemoryError"
          description: "On {{ $labels.instance }}, `jgctop dumps` lists the recording for `jgctop report`."
      - alert: JvmDied
        expr: >-
          increase(jgctop_exits_total{reason=~"error|signal|oom_killed"}[5m]) > 0
          or (jgctop_exits_total{reason=~"error|signal|oom_killed"} > 0
              unless jgctop_exits_total{reason=~"error|signal|oom_killed"} offset 5m)
          and ignoring(reason) (time() - jgctop_jvm_start_time_seconds < 300)
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.application }} ended: {{ $labels.reason }}"
          description: "On {{ $labels.instance }}, `jgctop dumps` lists the recording for `jgctop report`."
      - alert: JvmPromotionFailure
        expr: >-
          increase(jgctop_gc_failures_total[5m]) > 0
          or (jgctop_gc_failures_total > 0
              unless jgctop_gc_failures_total offset 5m)
          and (time() - jgctop_jvm_start_time_seconds < 300)
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.application }} had a promotion or evacuation failure"
      - alert: JvmMostlyStopped
        expr: rate(jgctop_stopped_seconds_total[2m]) > 0.3
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.application }} is stopped {{ $value | humanizePercentage }} of the time"
      - alert: JvmNearMemoryLimit
        expr: jgctop_resident_memory_bytes / jgctop_memory_limit_bytes > 0.95 and jgctop_jvm_up == 1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.application }} holds {{ $value | humanizePercentage }} of its memory limit"
      - alert: JvmLeakForecast
        expr: jgctop_forecast_exhausted_in_seconds < 24 * 3600
        labels: {severity: ticket}
        # The trend only shows after many collections of old, so it has been waited for already.
        annotations:
          summary: "{{ $labels.application }} may fill its heap in {{ $value | humanizeDuration }}"
      - alert: JvmFailureForecast
        expr: avg_over_time(jgctop_forecast_warning[10m]) > 0.5
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The next collection of {{ $labels.application }} may fail"
      - alert: JgctopIsBlind
        expr: >-
          increase(jgctop_lost_collections_total[15m]) > 100
          or increase(jgctop_recording_errors_total[15m]) > 0
        labels: {severity: ticket}
        annotations:
          summary: "jgctop on {{ $labels.instance }} is losing collections or cannot record"
      - alert: JgctopMissesJvms
        expr: jgctop_waiting_jvms > 0 or increase(jgctop_scan_errors_total[2m]) > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "jgctop on {{ $labels.instance }} cannot watch every JVM: its log says why"
