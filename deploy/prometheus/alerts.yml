# keep_firing_for, which needs Prometheus 2.42, keeps a fault that comes and goes from paging again each time.
groups:
  - name: scanbound
    rules:
      - alert: ScanboundContractViolated
        expr: scanbound_contract_status{status="violated"} == 1
        for: 2m
        keep_firing_for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Contract {{ $labels.contract }} is violated on {{ $labels.target }}"
          runbook: docs/runbook.md#scanboundcontractviolated

      - alert: ScanboundVerifyFailed
        expr: scanbound_verify_result{result="failed"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.table }} on {{ $labels.target }} failed verification in {{ $labels.aspect }}"
          runbook: docs/runbook.md#scanboundverifyfailed

      - alert: ScanboundOutsidePreconditions
        expr: sum without (cause, status) (scanbound_findings{cause=~"outside_preconditions|stretch_over_budget"}) > 0
        for: 10m
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A range of {{ $labels.contract }} is over its buffer budget on {{ $labels.target }}"
          runbook: docs/runbook.md#scanboundoutsidepreconditions

      # 0.75 is the default warn_at. There is no upper limit, so that it does not resolve as the range gets worse.
      - alert: ScanboundBudgetNearlyUsed
        expr: scanbound_selector_buffers / scanbound_selector_buffer_budget > 0.75
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.contract }}.{{ $labels.selector }} uses {{ $value | humanizePercentage }} of its buffer budget on {{ $labels.target }}"
          runbook: docs/runbook.md#scanboundbudgetnearlyused

      - alert: ScanboundBudgetRunningOut
        expr: scanbound_budget_exhaustion_seconds < 3 * 24 * 3600
        for: 30m
        keep_firing_for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A range of {{ $labels.contract }}.{{ $labels.selector }} will reach its limit on {{ $labels.limit }} within three days on {{ $labels.target }}"
          runbook: docs/runbook.md#scanboundbudgetrunningout

      # The series exists only while the harm is measured. A snapshot's age alone is no reason to alert.
      - alert: ScanboundHorizonHeld
        expr: sum without (cause, status) (scanbound_findings{cause="horizon_held"}) > 0
        for: 5m
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An old snapshot keeps dead versions in a range of {{ $labels.contract }} on {{ $labels.target }}"
          runbook: docs/runbook.md#scanboundhorizonheld

      - alert: ScanboundReindexRecommended
        expr: scanbound_recommendations{action="reindex"} > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "An index on {{ $labels.target }} needs a rebuild"
          runbook: docs/runbook.md#scanboundreindexrecommended

      - alert: ScanboundJobFailed
        expr: increase(scanbound_jobs_total{state="failed"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.action }} job failed on {{ $labels.target }}"
          runbook: docs/runbook.md#scanboundjobfailed

      - alert: ScanboundForgetIndeterminate
        expr: increase(scanbound_forgets_total{outcome="indeterminate"}[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: "A commit of {{ $labels.contract }}.{{ $labels.forget }} was not acknowledged on {{ $labels.target }}"
          runbook: docs/runbook.md#scanboundforgetindeterminate

      - alert: ScanboundSweepOverdue
        expr: scanbound_sweep_age_seconds > 24 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "No sweep of {{ $labels.index }} on {{ $labels.target }} has ended for a day"
          runbook: docs/runbook.md#scanboundsweepoverdue

      - alert: ScanboundBlind
        expr: max without (status) (scanbound_status{status="unknown"} == 1 or scanbound_up == 0)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Scanbound cannot measure {{ $labels.target }}"
          runbook: docs/runbook.md#scanboundblind

      - alert: ScanboundAbsent
        expr: up{job="scanbound"} == 0 or absent(up{job="scanbound"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot scrape Scanbound"
          runbook: docs/runbook.md#scanboundabsent

      - alert: ScanboundReloadFailed
        expr: scanbound_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Scanbound refused a reload, and runs with its previous configuration"
          runbook: docs/runbook.md#scanboundreloadfailed

      - alert: ScanboundStatementHurts
        expr: scanbound_workload_statements{state="hurting"} > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A statement on {{ $labels.target }} has begun to hurt"
          runbook: docs/runbook.md#scanboundstatementhurts

      - alert: ScanboundWorkloadStalled
        expr: time() - scanbound_workload_last_progress_timestamp_seconds > 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "No statement on {{ $labels.target }} has been audited for an hour"
          runbook: docs/runbook.md#scanboundworkloadstalled
