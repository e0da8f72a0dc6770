# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: violated, but not degraded
    interval: 1m
    input_series:
      - {series: 'scanbound_contract_status{target="a", contract="shop", status="violated"}', values: 1x9 0x9}
      - {series: 'scanbound_contract_status{target="b", contract="shop", status="violated"}', values: 0x19}
      - {series: 'scanbound_contract_status{target="b", contract="shop", status="degraded"}', values: 1x19}
    alert_rule_test:
      - {eval_time: 1m, alertname: ScanboundContractViolated, exp_alerts: []}
      - eval_time: 2m
        alertname: ScanboundContractViolated
        exp_alerts:
          - exp_labels: {severity: critical, target: a, contract: shop, status: violated}
            exp_annotations:
              summary: Contract shop is violated on a
              runbook: docs/runbook.md#scanboundcontractviolated
      - {eval_time: 16m, alertname: ScanboundContractViolated, exp_alerts: []}

  - name: a fault that comes and goes keeps one alert firing
    interval: 1m
    input_series:
      - {series: 'scanbound_contract_status{target="a", contract="shop", status="violated"}', values: 1x3 0x2 1 0x2 1 0x9}
    alert_rule_test:
      - eval_time: 10m
        alertname: ScanboundContractViolated
        exp_alerts:
          - exp_labels: {severity: critical, target: a, contract: shop, status: violated}
            exp_annotations:
              summary: Contract shop is violated on a
              runbook: docs/runbook.md#scanboundcontractviolated

  - name: a limit that is days away, but not weeks
    interval: 1m
    input_series:
      - {series: 'scanbound_budget_exhaustion_seconds{target="a", contract="shop", selector="orders", limit="rows"}', values: 200000-60x34 stale}
      - {series: 'scanbound_budget_exhaustion_seconds{target="b", contract="shop", selector="orders", limit="rows"}', values: 2000000-60x70}
    alert_rule_test:
      - {eval_time: 29m, alertname: ScanboundBudgetRunningOut, exp_alerts: []}
      - eval_time: 30m
        alertname: ScanboundBudgetRunningOut
        exp_alerts:
          - exp_labels: {severity: warning, target: a, contract: shop, selector: orders, limit: rows}
            exp_annotations:
              summary: A range of shop.orders will reach its limit on rows within three days on a
              runbook: docs/runbook.md#scanboundbudgetrunningout
      - {eval_time: 70m, alertname: ScanboundBudgetRunningOut, exp_alerts: []}

  - name: damage, but not what is beyond reach
    interval: 1m
    input_series:
      - {series: 'scanbound_verify_result{target="a", table="t", aspect="index_order", result="failed"}', values: 1x4 stale}
      - {series: 'scanbound_verify_result{target="a", table="t", aspect="value_bytes", result="beyond_reach"}', values: 1x9}
    alert_rule_test:
      - eval_time: 1m
        alertname: ScanboundVerifyFailed
        exp_alerts:
          - exp_labels: {severity: critical, target: a, table: t, aspect: index_order, result: failed}
            exp_annotations:
              summary: t on a failed verification in index_order
              runbook: docs/runbook.md#scanboundverifyfailed
      - {eval_time: 6m, alertname: ScanboundVerifyFailed, exp_alerts: []}

  - name: either cause, even if one follows the other, and no third
    interval: 1m
    input_series:
      - {series: 'scanbound_findings{target="a", contract="shop", cause="stretch_over_budget", status="degraded"}', values: 1x4 stale}
      - {series: 'scanbound_findings{target="a", contract="shop", cause="outside_preconditions", status="degraded"}', values: _x5 2x9 stale}
      - {series: 'scanbound_findings{target="b", contract="shop", cause="range_overflow", status="degraded"}', values: 1x19}
    alert_rule_test:
      - {eval_time: 9m, alertname: ScanboundOutsidePreconditions, exp_alerts: []}
      - eval_time: 10m
        alertname: ScanboundOutsidePreconditions
        exp_alerts:
          - exp_labels: {severity: warning, target: a, contract: shop}
            exp_annotations:
              summary: A range of shop is over its buffer budget on a
              runbook: docs/runbook.md#scanboundoutsidepreconditions
      - {eval_time: 21m, alertname: ScanboundOutsidePreconditions, exp_alerts: []}

  - name: above 75% and beyond the budget, but not at 75% or unmeasured
    interval: 1m
    input_series:
      - {series: 'scanbound_selector_buffers{target="a", contract="shop", selector="orders"}', values: 900x34 3000x4 100x4}
      - {series: 'scanbound_selector_buffer_budget{target="a", contract="shop", selector="orders"}', values: 1000x44}
      - {series: 'scanbound_selector_buffers{target="b", contract="shop", selector="orders"}', values: 750x44}
      - {series: 'scanbound_selector_buffer_budget{target="b", contract="shop", selector="orders"}', values: 1000x44}
      - {series: 'scanbound_selector_buffer_budget{target="c", contract="shop", selector="orders"}', values: 1000x44}
    alert_rule_test:
      - {eval_time: 29m, alertname: ScanboundBudgetNearlyUsed, exp_alerts: []}
      - eval_time: 30m
        alertname: ScanboundBudgetNearlyUsed
        exp_alerts:
          - exp_labels: {severity: warning, target: a, contract: shop, selector: orders}
            exp_annotations:
              summary: shop.orders uses 90% of its buffer budget on a
              runbook: docs/runbook.md#scanboundbudgetnearlyused
      - eval_time: 36m
        alertname: ScanboundBudgetNearlyUsed
        exp_alerts:
          - exp_labels: {severity: warning, target: a, contract: shop, selector: orders}
            exp_annotations:
              summary: shop.orders uses 300% of its buffer budget on a
              runbook: docs/runbook.md#scanboundbudgetnearlyused
      - {eval_time: 40m, alertname: ScanboundBudgetNearlyUsed, exp_alerts: []}

  - name: a holder that does harm, but not removable dead versions
    interval: 1m
    input_series:
      - {series: 'scanbound_findings{target="a", contract="shop", cause="horizon_held", status="degraded"}', values: 1x9 stale}
      - {series: 'scanbound_findings{target="b", contract="shop", cause="vacuum_needed", status="degraded"}', values: 1x19}
    alert_rule_test:
      - {eval_time: 4m, alertname: ScanboundHorizonHeld, exp_alerts: []}
      - eval_time: 5m
        alertname: ScanboundHorizonHeld
        exp_alerts:
          - exp_labels: {severity: warning, target: a, contract: shop}
            exp_annotations:
              summary: An old snapshot keeps dead versions in a range of shop on a
              runbook: docs/runbook.md#scanboundhorizonheld
      - {eval_time: 16m, alertname: ScanboundHorizonHeld, exp_alerts: []}

  - name: an old snapshot and an old index that do no harm raise nothing
    interval: 1m
    input_series:
      - {series: 'up{job="scanbound"}', values: 1x180}
      - {series: 'scanbound_up{target="a"}', values: 1x180}
      - {series: 'scanbound_status{target="a", status="ok"}', values: 1x180}
      - {series: 'scanbound_status{target="a", status="unknown"}', values: 0x180}
      - {series: 'scanbound_horizon_xid_age{target="a"}', values: 1000000000+100000x180}
      - {series: 'scanbound_table_dead_tuples{target="a", contract="shop", table="orders"}', values: 50000000+100000x180}
      - {series: 'scanbound_index_age_seconds{target="a", contract="shop", index="i", lower_bound="false"}', values: 100000000+60x180}
      - {series: 'scanbound_selector_buffers{target="a", contract="shop", selector="orders"}', values: 40x180}
      - {series: 'scanbound_selector_buffer_budget{target="a", contract="shop", selector="orders"}', values: 2114x180}
    promql_expr_test:
      - {eval_time: 3h, expr: ALERTS, exp_samples: []}

  - name: a rebuild, but not a VACUUM
    interval: 1m
    input_series:
      - {series: 'scanbound_recommendations{target="a", action="reindex"}', values: 1x64 0x4}
      - {series: 'scanbound_recommendations{target="b", action="reindex"}', values: 0x69}
      - {series: 'scanbound_recommendations{target="b", action="vacuum"}', values: 1x69}
    alert_rule_test:
      - {eval_time: 59m, alertname: ScanboundReindexRecommended, exp_alerts: []}
      - eval_time: 1h
        alertname: ScanboundReindexRecommended
        exp_alerts:
          - exp_labels: {severity: info, target: a, action: reindex}
            exp_annotations:
              summary: An index on a needs a rebuild
              runbook: docs/runbook.md#scanboundreindexrecommended
      - {eval_time: 65m, alertname: ScanboundReindexRecommended, exp_alerts: []}

  - name: the first failed job, but not a cancelled one or a restart
    interval: 1m
    input_series:
      - {series: 'scanbound_jobs_total{target="a", action="reindex", state="failed"}', values: 0x4 1x70}
      - {series: 'scanbound_jobs_total{target="b", action="reindex", state="cancelled"}', values: 0+1x75}
      - {series: 'scanbound_jobs_total{target="c", action="vacuum", state="failed"}', values: 3x2 0x72}
    alert_rule_test:
      - {eval_time: 4m, alertname: ScanboundJobFailed, exp_alerts: []}
      - eval_time: 5m
        alertname: ScanboundJobFailed
        exp_alerts:
          - exp_labels: {severity: warning, target: a, action: reindex, state: failed}
            exp_annotations:
              summary: A reindex job failed on a
              runbook: docs/runbook.md#scanboundjobfailed
      - {eval_time: 70m, alertname: ScanboundJobFailed, exp_alerts: []}

  - name: the first indeterminate forget, but not a refused one
    interval: 1m
    input_series:
      - {series: 'scanbound_forgets_total{target="a", contract="shop", forget="erase", outcome="indeterminate"}', values: 0x4 1x70}
      - {series: 'scanbound_forgets_total{target="b", contract="shop", forget="erase", outcome="refused_time"}', values: 0+1x75}
    alert_rule_test:
      - {eval_time: 4m, alertname: ScanboundForgetIndeterminate, exp_alerts: []}
      - eval_time: 5m
        alertname: ScanboundForgetIndeterminate
        exp_alerts:
          - exp_labels: {severity: critical, target: a, contract: shop, forget: erase, outcome: indeterminate}
            exp_annotations:
              summary: A commit of shop.erase was not acknowledged on a
              runbook: docs/runbook.md#scanboundforgetindeterminate
      - {eval_time: 70m, alertname: ScanboundForgetIndeterminate, exp_alerts: []}

  - name: no pass for a day
    interval: 1m
    input_series:
      - {series: 'scanbound_sweep_age_seconds{target="a", contract="shop", index="i"}', values: 86400+60x19 0x4}
      - {series: 'scanbound_sweep_age_seconds{target="b", contract="shop", index="i"}', values: 80000+60x24}
    alert_rule_test:
      - {eval_time: 15m, alertname: ScanboundSweepOverdue, exp_alerts: []}
      - eval_time: 16m
        alertname: ScanboundSweepOverdue
        exp_alerts:
          - exp_labels: {severity: warning, target: a, contract: shop, index: i}
            exp_annotations:
              summary: No sweep of i on a has ended for a day
              runbook: docs/runbook.md#scanboundsweepoverdue
      - {eval_time: 20m, alertname: ScanboundSweepOverdue, exp_alerts: []}

  - name: unknown or down, once for each target
    interval: 1m
    input_series:
      - {series: 'scanbound_status{target="a", status="unknown"}', values: 1x9 0x4}
      - {series: 'scanbound_up{target="a"}', values: 0x2 1x11}
      - {series: 'scanbound_status{target="b", status="unknown"}', values: 0x14}
      - {series: 'scanbound_up{target="b"}', values: 0x9 1x4}
      - {series: 'scanbound_status{target="c", status="unknown"}', values: 1x1 0x12}
      - {series: 'scanbound_up{target="c"}', values: 0x1 1x12}
    alert_rule_test:
      - {eval_time: 4m, alertname: ScanboundBlind, exp_alerts: []}
      - eval_time: 5m
        alertname: ScanboundBlind
        exp_alerts:
          - exp_labels: {severity: critical, target: a}
            exp_annotations:
              summary: Scanbound cannot measure a
              runbook: docs/runbook.md#scanboundblind
          - exp_labels: {severity: critical, target: b}
            exp_annotations:
              summary: Scanbound cannot measure b
              runbook: docs/runbook.md#scanboundblind
      - {eval_time: 10m, alertname: ScanboundBlind, exp_alerts: []}

  - name: one daemon of two is down
    interval: 1m
    input_series:
      - {series: 'up{job="scanbound", instance="x"}', values: 0x9 1x4}
      - {series: 'up{job="scanbound", instance="z"}', values: 1x14}
      - {series: 'up{job="other"}', values: 0x14}
    alert_rule_test:
      - {eval_time: 4m, alertname: ScanboundAbsent, exp_alerts: []}
      - eval_time: 5m
        alertname: ScanboundAbsent
        exp_alerts:
          - exp_labels: {severity: critical, job: scanbound, instance: x}
            exp_annotations:
              summary: Prometheus cannot scrape Scanbound
              runbook: docs/runbook.md#scanboundabsent
      - {eval_time: 10m, alertname: ScanboundAbsent, exp_alerts: []}

  - name: the scrape job is missing
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: ScanboundAbsent, exp_alerts: []}
      - eval_time: 5m
        alertname: ScanboundAbsent
        exp_alerts:
          - exp_labels: {severity: critical, job: scanbound}
            exp_annotations:
              summary: Prometheus cannot scrape Scanbound
              runbook: docs/runbook.md#scanboundabsent

  - name: a refused reload, until one succeeds
    interval: 1m
    input_series:
      - {series: 'scanbound_config_last_reload_successful{instance="x"}', values: 1x4 0x9 1x4}
    alert_rule_test:
      - {eval_time: 9m, alertname: ScanboundReloadFailed, exp_alerts: []}
      - eval_time: 10m
        alertname: ScanboundReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning, instance: x}
            exp_annotations:
              summary: Scanbound refused a reload, and runs with its previous configuration
              runbook: docs/runbook.md#scanboundreloadfailed
      - {eval_time: 15m, alertname: ScanboundReloadFailed, exp_alerts: []}

  - name: a statement that begins to hurt, and none that is known
    interval: 1m
    input_series:
      - {series: 'scanbound_workload_statements{target="shop", state="known"}', values: 3x20}
      - {series: 'scanbound_workload_statements{target="shop", state="hurting"}', values: 0x9 1x10}
    alert_rule_test:
      - {eval_time: 14m, alertname: ScanboundStatementHurts, exp_alerts: []}
      - eval_time: 15m
        alertname: ScanboundStatementHurts
        exp_alerts:
          - exp_labels: {severity: critical, target: shop, state: hurting}
            exp_annotations:
              summary: A statement on shop has begun to hurt
              runbook: docs/runbook.md#scanboundstatementhurts

  - name: a workload whose audits have stopped
    interval: 1m
    input_series:
      - {series: 'scanbound_workload_last_progress_timestamp_seconds{target="shop"}', values: 0x90}
    alert_rule_test:
      - {eval_time: 70m, alertname: ScanboundWorkloadStalled, exp_alerts: []}
      - eval_time: 80m
        alertname: ScanboundWorkloadStalled
        exp_alerts:
          - exp_labels: {severity: warning, target: shop}
            exp_annotations:
              summary: No statement on shop has been audited for an hour
              runbook: docs/runbook.md#scanboundworkloadstalled
