-- How two generations differ, over whole spaces.
--
-- `records` has a row for each record of the `decisions` stream, as JSON. `is_new` is false for
-- the live generation, and `until` is the last position that both have decided in the space.
-- `settings` has the settings that differ, with their values in words.
WITH decided AS MATERIALIZED (
    SELECT is_new, space, position, origin.id AS turn_id, denied, decisions,
           position = min(position) OVER (PARTITION BY is_new, space, origin.id) AS is_first
    FROM (SELECT is_new, until, unnest(from_json(body, '{
              "space": "TEXT", "position": "BIGINT", "origin": {"id": "TEXT"},
              "denied": "BOOLEAN", "decisions": ["JSON"]}'))
          FROM records)
    WHERE position <= until AND len(decisions) > 0
), decisions AS MATERIALIZED (
    SELECT is_new, space, turn_id, is_first, hash(body) AS digest,
           row_number() OVER (PARTITION BY is_new, space ORDER BY position, number) AS step,
           unnest(from_json(body, '{
               "outcome": "TEXT", "reason": "TEXT", "memory_id": "TEXT",
               "claim": {"start": "INTEGER", "end": "INTEGER", "text": "TEXT", "kind": "TEXT",
                         "trust": "TEXT", "leans_on": ["TEXT"]},
               "changes": [{"memory_id": "TEXT", "status": "TEXT", "since": "TEXT", "by": "TEXT",
                            "wrong": "BOOLEAN"}]}'))
    FROM (SELECT * EXCLUDE (decisions), unnest(decisions) AS body,
                 generate_subscripts(decisions, 1) AS number
          FROM decided)
), changes AS MATERIALIZED (
    SELECT is_new, space, step, number, reason, change.memory_id, change.status,
           change.since::TIMESTAMPTZ AS since, change."by" AS by_memory,
           coalesce(change.wrong, false) AS wrong
    FROM (SELECT is_new, space, step, reason, unnest(changes) AS change,
                 generate_subscripts(changes, 1) AS number
          FROM decisions)

-- Each generation's memories. As in `History.standing`, a status without a time overrides the
-- dated ones. Expiry is left out, since it does not depend on the generation.
), said AS (
    SELECT is_new, space, memory_id, min(step) AS founded,
           arg_min(claim, step) AS claim, arg_min(turn_id, step) AS first_turn,
           flatten(list(
               if(contains(claim.text, $answered), [], coalesce(claim.leans_on, [])) || [turn_id]
               ORDER BY step)) AS mentions
    FROM decisions WHERE memory_id IS NOT NULL AND claim.text IS NOT NULL
    GROUP BY is_new, space, memory_id
), timeless AS (
    SELECT is_new, space, memory_id, arg_max(status, (step, number)) AS status
    FROM changes WHERE since IS NULL
    GROUP BY is_new, space, memory_id HAVING arg_max(status, (step, number)) <> 'active'
), dated AS (
    SELECT is_new, space, memory_id, arg_max(status, (since, step, number)) AS status,
           arg_max((since, by_memory, wrong), (since, step, number)) AS details
    FROM (FROM changes WHERE since IS NOT NULL
          QUALIFY status <> lag(status, 1, 'active')
              OVER (PARTITION BY is_new, space, memory_id ORDER BY since, step, number))
    GROUP BY is_new, space, memory_id
), last_reasons AS (
    SELECT is_new, space, memory_id, arg_max(reason, step) AS last_reason
    FROM (SELECT is_new, space, memory_id, step, reason FROM decisions
          UNION ALL SELECT is_new, space, memory_id, step, reason FROM changes)
    GROUP BY is_new, space, memory_id
), memories AS MATERIALIZED (
    SELECT is_new, space, memory_id, founded, claim, first_turn, last_reason,
           [turn FOR turn, i IN mentions IF list_position(mentions, turn) = i] AS turn_ids,
           coalesce(timeless.status, dated.status, 'active') || ' ' || claim.kind AS standing,
           CASE WHEN timeless.status IS NULL THEN dated.details END AS details
    FROM said JOIN last_reasons USING (is_new, space, memory_id)
    LEFT JOIN timeless USING (is_new, space, memory_id)
    LEFT JOIN dated USING (is_new, space, memory_id)

-- The memories that differ, and the turns without a memory whose passages come or go.
), of_memories AS (
    SELECT space, memory_id, coalesce(b.claim.text, a.claim.text) AS text,
           coalesce(b.turn_ids, a.turn_ids) AS turn_ids,
           a.standing AS before, b.standing AS after,
           len([turn FOR turn IN a.turn_ids IF turn NOT IN b.turn_ids]) AS lost,
           CASE WHEN b.standing IS NULL
                THEN coalesce(
                    (SELECT arg_min(d.reason, d.step) FROM decisions d
                     WHERE d.is_new AND d.is_first AND d.space = a.space
                       AND d.turn_id = a.first_turn
                       AND (d.claim.text IS NULL
                            OR d.claim.start < a.claim."end" AND d.claim."end" > a.claim.start)),
                    'no rule finds anything to keep or hold in these words')
                WHEN a.last_reason = b.last_reason AND lost > 0
                THEN lost || ' of its turns no longer count towards it'
                ELSE b.last_reason END AS reason,
           if(a.founded IS NULL, [1, b.founded], [0, a.founded]) AS rank
    FROM (FROM memories WHERE NOT is_new) a
    FULL JOIN (FROM memories WHERE is_new) b USING (space, memory_id)
    WHERE (a.standing, a.details, a.claim.text, a.claim.trust, a.turn_ids)
          IS DISTINCT FROM (b.standing, b.details, b.claim.text, b.claim.trust, b.turn_ids)
), covered AS (
    SELECT space, unnest(turn_ids) AS turn_id
    FROM (FROM memories QUALIFY is_new = max(is_new) OVER (PARTITION BY space, memory_id))
), denied_in_one AS (
    SELECT space, turn_id, bool_or(is_new) AS is_denied, min(position) AS position
    FROM decided WHERE denied
    GROUP BY space, turn_id HAVING count(DISTINCT is_new) = 1
), of_passages AS (
    SELECT space, [turn_id] AS turn_ids,
           if(is_denied, 'passage', NULL) AS before, if(is_denied, NULL, 'passage') AS after,
           if(is_denied,
              (SELECT arg_max(d.reason, d.step) FROM decisions d
               WHERE d.is_new AND d.is_first AND d.space = p.space AND d.turn_id = p.turn_id),
              'its source is now allowed') AS reason,
           [if(is_denied, 3, 2), position] AS rank
    FROM denied_in_one p ANTI JOIN covered USING (space, turn_id)
), found AS MATERIALIZED (
    FROM of_memories UNION ALL BY NAME FROM of_passages

-- The changed settings on which the differing decisions of those turns depend, or else all.
), gates AS (
    SELECT space, rank, list(DISTINCT gate) AS gates
    FROM (SELECT space, rank, CASE
              WHEN outcome = 'quarantined' THEN 'trust.quarantine_at'
              WHEN contains(reason, 'unlikely to last') THEN 'capture.min_score'
              WHEN regexp_matches(reason, 'denies its source|denied source')
                  THEN 'trust.deny_sources'
              WHEN regexp_matches(reason, 'quarantined|to steer') THEN 'trust.quarantine_at'
              WHEN contains(reason, 'outside text') THEN 'trust.repeats' END AS gate
          FROM (SELECT space, rank, unnest(turn_ids) AS turn_id FROM found)
          JOIN decisions USING (space, turn_id) WHERE is_first
          GROUP BY space, rank, digest, outcome, reason HAVING count(DISTINCT is_new) = 1)
    WHERE gate IS NOT NULL
    GROUP BY space, rank
), causes AS (
    SELECT space, rank, coalesce(
               string_agg(words, '' ORDER BY number) FILTER (
                   key = 'models' OR if(gates IS NULL, key ^@ 'reconcile', key IN gates)),
               string_agg(words, '' ORDER BY number)) AS cause
    FROM found LEFT JOIN gates USING (space, rank) CROSS JOIN settings
    GROUP BY space, rank
)
SELECT space, memory_id, text, turn_ids, before, after, reason || coalesce(cause, '') AS reason
FROM found LEFT JOIN causes USING (space, rank)
ORDER BY list_position($spaces, space), rank
