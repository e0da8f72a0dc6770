openapi: 3.1.0
info:
  title: Scanbound
  version: "1"
  description: >-
    The daemon's routes. Later releases may add routes, fields and causes. A figure that was not measured is null.
    Without a configured token, only reports can be read, and only on a loopback listener.
  license: {name: Apache License 2.0, identifier: Apache-2.0}
servers: [{url: "http://127.0.0.1:10199"}]
security: [{token: []}]

paths:
  /health:
    parameters: &target [$ref: "#/components/parameters/target"]
    get:
      summary: The worst status, from the last checks
      security: []
      responses:
        "200": {description: ok or degraded, content: &health {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        "503": {description: violated or unknown, content: *health}
        "404": &error {$ref: "#/components/responses/Error"}
  /metrics:
    parameters: *target
    get:
      summary: Prometheus metrics, from the last checks
      security: []
      responses:
        "200": &text {description: Text, content: {text/plain: {schema: {type: string}}}}
        "404": *error
  /-/healthy:
    get: {summary: The process serves, security: [], responses: {"200": *text}}
  /-/ready:
    get: {summary: The process serves, security: [], responses: {"200": *text}}
  /-/reload:
    post:
      summary: Read the configuration again; on 500 nothing has changed
      responses: {"200": *text, "401": *error, "403": *error, "500": *error}
  /:
    get:
      summary: The operator's page
      security: []
      responses: {"200": {description: The page, content: {text/html: {schema: {type: string}}}}}
  /page/{file}:
    parameters: [{name: file, in: path, required: true, schema: {type: string}}]
    get:
      summary: The page's own files
      security: []
      responses: {"200": {description: A script or style sheet, content: {text/*: {schema: {type: string}}}}, "404": *error}

  /api/v1/report:
    parameters: *target
    get:
      summary: The last report
      responses:
        "200": &report {description: The report, content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}
        4XX: *error
  /api/v1/checks:
    parameters: *target
    post:
      summary: Check now; needs the full token
      responses: {"200": *report, 4XX: *error, "503": *error}
  /api/v1/verifications:
    parameters: *target
    post:
      summary: Start a verification; needs the full token and verify_interval
      responses:
        "202": {description: Started, content: {application/json: {schema: {type: object}}}}
        4XX: *error
  /api/v1/history:
    parameters: *target
    get:
      summary: The last 1,000 checks, oldest first
      responses:
        "200":
          description: The history
          content:
            application/json:
              schema:
                type: object
                properties:
                  checks: {type: array, items: {$ref: "#/components/schemas/Summary"}}
                  unreadable: {type: integer, description: Damaged records that were left out}
        4XX: *error
        "503": *error
  /api/v1/incidents:
    parameters: &span
      - $ref: "#/components/parameters/target"
      - {name: since, in: query, description: "2026-03-01, 2026-03-01T14:05Z, or 7d for seven days ago", schema: {type: string}}
      - {name: until, in: query, description: "The same; by default, now", schema: {type: string}}
    get:
      summary: The incidents that were going on in that time, oldest first; by default, all
      responses:
        "200":
          description: The incidents
          content:
            application/json:
              schema: {type: object, properties: {incidents: &incidents {type: array, items: {$ref: "#/components/schemas/Incident"}}}}
        4XX: *error
        "503": *error
  /api/v1/timeline:
    parameters: *span
    get:
      summary: Statuses, costs and incidents over time; by default, for one day
      responses:
        "200": {description: The timeline, content: {application/json: {schema: {$ref: "#/components/schemas/Timeline"}}}}
        4XX: *error
        "503": *error
  /api/v1/obstacles:
    parameters: *target
    get:
      summary: Why this caller could not start a check or a job, or list the statements; null where it could
      responses:
        "200":
          description: The reasons
          content:
            application/json:
              schema:
                type: object
                properties: {checks: &why {type: [string, "null"]}, jobs: *why, statements: *why}
        4XX: *error
  /api/v1/statements:
    parameters: *target
    get:
      summary: The statements of a watched workload, the most harmful first
      responses:
        "200":
          description: The fields are those of docs/audit.md and docs/workload.md
          content:
            application/json:
              schema:
                type: object
                properties:
                  format: {const: 1}
                  status: {enum: [ok, degraded, unknown, violated]}
                  failure: {type: [string, "null"]}
                  statements: &objects {type: array, items: {type: object}}
                  indexes: *objects
                  redundant_indexes: *objects
                  audited_at: {type: [string, "null"]}
                  server: {type: object, properties: {version: {type: string}, database: {type: string}}}
                  warnings: {type: array, items: {type: string}}
                  pass: {type: object, properties: {waiting: {type: integer}, never_audited: {type: integer}}}
        4XX: *error
  /api/v1/statements/{id}/accept:
    parameters: [$ref: "#/components/parameters/target", {name: id, in: path, required: true, schema: {type: string}}]
    post:
      summary: Take a statement that hurts for known, until a date or until it doubles; needs the full token
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [reason], properties: {reason: {type: string}, until: {type: [string, "null"]}}}
      responses:
        "200": {description: It is accepted, content: {application/json: {schema: {type: object}}}}
        4XX: *error
  /api/v1/recommendations:
    parameters: *target
    get:
      summary: The last report's recommendations, in the order to perform them
      responses:
        "200":
          description: The recommendations
          content:
            application/json:
              schema:
                type: object
                properties: {recommendations: &steps {type: array, items: {$ref: "#/components/schemas/Recommendation"}}}
        4XX: *error
  /api/v1/recommendations/{id}/apply:
    parameters: [$ref: "#/components/parameters/target", {name: id, in: path, required: true, schema: {type: string}}]
    post:
      summary: Carry one out; needs the full token and maintenance_dsn
      responses:
        "202":
          description: Its job, which is the same one if it is asked for twice
          content: {application/json: {schema: {type: object, properties: {job: {type: integer}}}}}
        4XX: *error
        "503": *error
  /api/v1/jobs:
    parameters: *target
    get:
      summary: The last 200 jobs
      responses:
        "200":
          description: The jobs
          content:
            application/json:
              schema: {type: object, properties: {jobs: &jobs {type: array, items: {$ref: "#/components/schemas/Job"}}}}
        4XX: *error
  /api/v1/jobs/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get:
      summary: One job
      responses:
        "200": &job {description: The job, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        4XX: *error
    delete:
      summary: Cancel it, with 200 if it was queued, 202 if it runs, and 409 if it has ended; needs the full token
      responses: {"200": *job, "202": *job, 4XX: *error, "503": *error}
  /api/v1/reads/{name}:
    parameters: &call
      - $ref: "#/components/parameters/target"
      - {name: name, in: path, required: true, description: NAME or CONTRACT.NAME, schema: {type: string}}
    post:
      summary: An enforced read, whole or refused; needs either token
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [params]
              properties: {params: &params {type: array, items: {type: [string, integer, boolean, "null"]}}}
      responses:
        "200": {description: Answered, content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}}
        "422": &refusal {description: Refused, content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}}
        "504": *refusal
        default: &failure
          description: A bad request, a full queue, or the database's error
          content:
            application/json:
              schema: {anyOf: [$ref: "#/components/schemas/Error", $ref: "#/components/schemas/DatabaseError"]}
  /api/v1/forgets/{name}:
    parameters: *call
    post:
      summary: An enforced forget, which only counts without confirm; needs the full token and forget_dsn
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [params], properties: {params: *params, confirm: {type: boolean}}}
      responses:
        "200": {description: Deleted or counted, content: {application/json: {schema: {$ref: "#/components/schemas/Deleted"}}}}
        "422": *refusal
        "504": *refusal
        "502":
          description: The commit was not acknowledged; it is safe to ask again
          content: {application/json: {schema: {$ref: "#/components/schemas/Indeterminate"}}}
        default: *failure

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    target: {name: target, in: query, description: "Under /api, needed where there are several", schema: {type: string}}
  responses:
    Error: {description: Why not, content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
  schemas:
    Error:
      type: object
      required: [error]
      properties: {error: &string {type: string}}
    DatabaseError:
      type: object
      properties: {outcome: {const: error}, message: *string, sqlstate: &maybe_string {type: [string, "null"]}}
    Status: {enum: [ok, degraded, unknown, violated]}
    Health:
      type: object
      properties:
        status: &status {$ref: "#/components/schemas/Status"}
        targets:
          type: object
          additionalProperties:
            type: object
            properties: {status: *status, contracts: {type: object, additionalProperties: *status}}
    Answer:
      type: object
      properties:
        outcome: {const: answered}
        results:
          type: object
          additionalProperties:
            type: object
            required: [columns, rows]
            properties:
              columns: &strings {type: array, items: *string}
              rows: {type: array, items: &values {type: array, items: *maybe_string}}
              more: &maybe_boolean {type: [boolean, "null"]}
    Refusal:
      type: object
      properties:
        outcome: {enum: [refused_rows, refused_time, refused_size, refused_contract, refused_corrupt]}
        clause: *maybe_string
        message: *string
    Deleted:
      type: object
      properties:
        outcome: {enum: [deleted, dry_run]}
        deleted: {type: object, additionalProperties: &integer {type: integer}}
        lock_seconds: &number {type: number}
    Indeterminate:
      type: object
      properties:
        outcome: {const: indeterminate}
        clause: {const: D6}
        message: *string
        hint: *string
        transaction_id: *string
        locks_released: &boolean {type: boolean}
    Summary:
      type: object
      properties:
        checked_at: &time {type: [string, "null"], format: date-time}
        status: *status
        selectors:
          type: array
          items: {type: object, properties: {contract: *string, name: *string, buffers: &count {type: [integer, "null"]}}}
    Verdicts:
      type: object
      propertyNames: &clause {enum: [D1, D2, D3, D4, D6, P1, P2]}
      additionalProperties: {enum: [holds, not_claimed, unknown, violated]}
    Probe:
      type: object
      properties:
        params: *values
        plan_mode: {enum: [generic, custom]}
        outcome: &outcome {enum: [answered, refused_rows, refused_time, not_run, error]}
        rows: *count
        seconds: &figure {type: [number, "null"]}
        buffers: *count
        index_buffers: *count
        heap_buffers: *count
        toast_buffers: *count
        planning_buffers: *count
        unusable_entries: *count
        churn_per_row: *figure
    Finding:
      type: object
      properties:
        clause: {anyOf: [*clause, type: "null"]}
        cause: {type: string, description: See findings.md}
        status: *status
        contract: *maybe_string
        selector: *maybe_string
        read: *maybe_string
        forget: *maybe_string
        params: &maybe_values {type: [array, "null"], items: *maybe_string}
        plan_mode: {enum: [generic, custom, null]}
        message: *string
        detail: *string
        hint: *string
        plan: {type: [array, "null"], items: {type: object, properties: {depth: *integer, text: *string, fault: *maybe_string}}}
        accepted: {type: [object, "null"], properties: {reason: *string, until: *maybe_string}}
    Recommendation:
      type: object
      properties:
        id: *string
        action: &action {enum: [release_horizon, drop_leftover, vacuum, reindex, analyze, fix_statement, tune]}
        object: *string
        sql: *maybe_string
        reason: *string
        buffers: *count
        predicted_buffers: *count
        cost: {type: [object, "null"], properties: {index_bytes: *integer, table_bytes: *integer, disk_bytes: *integer}}
        blocked_by: *strings
        evidence: &findings {type: array, items: {$ref: "#/components/schemas/Finding"}}
        rewrite: *maybe_string
        range: *maybe_string
    Job:
      type: object
      properties:
        id: *integer
        target: *string
        recommendation: *string
        action: *action
        object: *string
        sql: *string
        state: {enum: [queued, running, succeeded, failed, cancelled]}
        message: *maybe_string
        progress: {type: [object, "null"], properties: {phase: *string, done: *count, total: *count}}
        queued_at: *time
        started_at: *time
        ended_at: *time
        buffers_before: *count
        predicted_buffers: *count
        buffers_after: *count
        cleared_up: *boolean
        range: *maybe_string
        fell_short: *boolean
    Sweep:
      type: object
      properties:
        contract: *string
        index: *string
        complete: *boolean
        proven: *boolean
        not_shown: *strings
        coverage: *number
        finished_at: *time
        buffer_budget: *integer
        live_rows: *integer
        buffers: *integer
        seconds: *number
        suspects:
          type: array
          items:
            type: object
            properties:
              after: *maybe_values
              through: *maybe_values
              params: *maybe_values
              contract: *maybe_string
              selector: *maybe_string
              partition: *string
              buffers: *count
              unusable_entries: *count
              latest_buffers: *count
              cut_short: *boolean
        crowded:
          type: array
          items:
            type: object
            properties: {contract: *string, selector: *string, params: *values, rows: *integer, overflows: *boolean}
        gaps:
          type: array
          items: {type: object, properties: {after: *maybe_values, through: *maybe_values, partition: *string, skipped: *boolean}}
        selector: *maybe_string
        owners: *count
        probed: *count
        typical_buffers: *count
        costliest:
          type: array
          items: {type: object, properties: {params: *values, buffers: *integer, contract: *string, selector: *string}}
        unchanged_at: *time
    Incident:
      type: object
      properties:
        id: *integer
        began_at: *time
        ended_at: *time
        status: *status
        contract: *maybe_string
        selector: *maybe_string
        params: *maybe_values
        range: *maybe_string
        object: *maybe_string
        causes: *strings
        worst_buffers: *count
        holder: {type: [object, "null"], properties: {pid: *count, application: *maybe_string, text: *string}}
        jobs: {type: array, items: *integer}
        relapses: *integer
        owners: *integer
        last_seen_at: *time
        end_observed: {type: [boolean, "null"]}
    Timeline:
      type: object
      description: Its own times are milliseconds since 1970. Each point has the peaks of one step; with a step of 0, of one check.
      properties:
        since: *integer
        until: *integer
        step: *integer
        statuses: {type: array, items: {type: array, prefixItems: [*integer, *status]}}
        series:
          type: array
          items:
            type: object
            properties:
              contract: *string
              selector: *string
              params: *maybe_values
              buffer_budget: *integer
              row_limit: *count
              points: {type: array, description: "Each is [time, buffers, rows]", items: {type: array, items: *integer}}
        incidents: *incidents
    Forecast:
      type: object
      properties:
        contract: *string
        selector: *string
        params: *values
        limit: {enum: [buffers, rows]}
        now: *integer
        per_hour: *number
        reaches_at: *time
        most: *integer
        points: *integer
        since: *time
    Holder:
      type: object
      properties:
        kind: {enum: [backend, prepared_transaction, replication_slot, standby]}
        pid: *count
        name: *maybe_string
        user: *maybe_string
        application: *maybe_string
        database: *maybe_string
        state: *maybe_string
        xid_age: *integer
        seconds: *figure
        lasting: *boolean
    Index:
      type: object
      properties:
        contract: *string
        name: *string
        valid: *boolean
        bytes: *integer
        rebuilt_at: *time
        first_seen_at: *time
        age_seconds: *figure
        age_is_lower_bound: *maybe_boolean
        deletes: *count
        deletes_is_lower_bound: *maybe_boolean
    Verification:
      type: [object, "null"]
      properties:
        finished_at: *time
        seconds: *number
        deep: *boolean
        coverage:
          type: array
          items:
            type: object
            properties: {table: *string, aspect: *string, result: {enum: [passed, beyond_reach, not_reached, failed]}, detail: *string}
    Report:
      type: object
      properties:
        format: {const: 1}
        status: *status
        checked_at: *time
        seconds: *figure
        server: {type: [object, "null"], properties: {version: *string, database: *string, standby: *boolean, pg_pathcheck: *boolean}}
        selectors:
          type: array
          items:
            type: object
            properties:
              contract: *string
              name: *string
              verdicts: &verdicts {$ref: "#/components/schemas/Verdicts"}
              buffer_budget: *integer
              probes: {type: array, items: {$ref: "#/components/schemas/Probe"}}
              plan: {enum: [exact, any]}
              growth: {enum: [constant, filtered, owner, table, unknown, null]}
              growth_reason: *maybe_string
              judged_sql: *maybe_string
              better_index: *maybe_string
              keys: *strings
        reads:
          type: array
          items:
            type: object
            properties: {contract: *string, name: *string, outcome: *outcome, seconds: *figure, verdicts: *verdicts}
        forgets:
          type: array
          items: {type: object, properties: {contract: *string, name: *string, verdicts: *verdicts, own_lock_seconds: *figure}}
        horizon: {type: array, items: {$ref: "#/components/schemas/Holder"}}
        horizon_measured: *boolean
        indexes: {type: array, items: {$ref: "#/components/schemas/Index"}}
        tables:
          type: array
          items: {type: object, properties: {contract: *string, name: *string, live_tuples: *count, dead_tuples: *count}}
        findings: *findings
        recommendations: *steps
        sweeps: {type: array, items: {$ref: "#/components/schemas/Sweep"}}
        verification: {$ref: "#/components/schemas/Verification"}
        jobs: *jobs
        unproven: *strings
        forecasts: {type: array, items: {$ref: "#/components/schemas/Forecast"}}
