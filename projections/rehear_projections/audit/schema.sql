-- `store` and `recent` are internal. The other views are the public surface.
CREATE SCHEMA store;
CREATE SCHEMA recent;

CREATE TABLE store.checkpoints (stream TEXT, seq BIGINT, stamp BIGINT);

CREATE TABLE recent.events (
    space TEXT, position BIGINT, seq BIGINT,
    repeat TEXT, id TEXT, text TEXT, session TEXT, role TEXT,
    speaker TEXT, "at" TIMESTAMPTZ, source TEXT, metadata JSON, recorded_at TIMESTAMPTZ,
    type TEXT, retracted BOOLEAN, extractor TEXT, embedder TEXT, policy TEXT, generation INTEGER
);

CREATE TABLE recent.decisions (
    space TEXT, position BIGINT, seq BIGINT,
    number INTEGER, outcome TEXT, reason TEXT, memory_id TEXT,
    span_start INTEGER, span_end INTEGER, text TEXT, kind TEXT, subject TEXT, trust TEXT,
    score DOUBLE, importance DOUBLE, stated BOOLEAN, key TEXT, pinned BOOLEAN, expires TIMESTAMPTZ,
    holds_from TIMESTAMPTZ, adopts TEXT[], conflicts_with TEXT[]
);

CREATE TABLE recent.changes (
    space TEXT, position BIGINT, seq BIGINT,
    number INTEGER, step INTEGER, memory_id TEXT, status TEXT,
    since TIMESTAMPTZ, by_memory TEXT
);

CREATE TABLE recent.briefs (
    space TEXT, id TEXT, served_at TIMESTAMPTZ, query TEXT, speaker TEXT, budget BIGINT,
    as_of TIMESTAMPTZ, known_at TIMESTAMPTZ, text TEXT, found BOOLEAN, behind BOOLEAN,
    generation INTEGER, memory_ids TEXT[], turn_ids TEXT[]
);

-- Older rows move to Parquet files, and shards.py then adds those to these four views.
CREATE TABLE recent.files (folder TEXT, name TEXT, of_table TEXT, shard INTEGER, size BIGINT);
CREATE VIEW store.events AS FROM recent.events;
CREATE VIEW store.decisions AS FROM recent.decisions;
CREATE VIEW store.changes AS FROM recent.changes;
CREATE VIEW store.briefs AS FROM recent.briefs;

CREATE VIEW store.judged AS
SELECT d.*, CASE WHEN e.type LIKE 'turn%' THEN e.id END AS turn_id,
       e.session, e.role, e.speaker, e.source, e."at", e.recorded_at,
       e.extractor, e.embedder, e.policy, e.generation
FROM store.decisions d JOIN store.events e USING (space, position);

CREATE VIEW turns AS
SELECT space, id, text, session, role, speaker, "at", source, metadata, recorded_at, retracted
FROM store.events WHERE repeat IS NULL AND type = 'turn_recorded';

CREATE VIEW candidates AS
SELECT space, turn_id, span_start, span_end, text, kind, subject, trust, score, importance, key,
       extractor, embedder
FROM store.judged WHERE text IS NOT NULL;

CREATE VIEW decisions AS
SELECT space, turn_id, span_start, span_end, text, outcome, reason, memory_id, policy, generation,
       recorded_at
FROM store.judged;

CREATE VIEW provenance AS
SELECT space, memory_id, turn_id, span_start, span_end, text AS quote, session, role, speaker,
       source, "at", recorded_at, extractor, policy, outcome, reason
FROM store.judged WHERE memory_id IS NOT NULL AND text IS NOT NULL;

-- This view is `History.standing` in SQL. A property test checks that the two agree.
CREATE VIEW memories AS
WITH judged AS (
    SELECT *, first(trust) OVER (PARTITION BY space, memory_id ORDER BY position, number) AS own_trust
    FROM store.judged WHERE memory_id IS NOT NULL
), said AS (
    SELECT space, memory_id,
           first({text: text, kind: kind, trust: trust, subject: subject, key: key}
                 ORDER BY position, number) AS claim,
           flatten(list(adopts || [turn_id] ORDER BY "at", position, number)) AS turn_ids,
           max(importance) AS importance,
           last(expires ORDER BY "at", position, number) FILTER (stated AND trust = own_trust) AS expires,
           min(coalesce(holds_from, "at")) AS valid_from,
           min(recorded_at) AS learned_at
    FROM judged WHERE text IS NOT NULL
    GROUP BY space, memory_id
), pins AS (
    SELECT space, memory_id,
           last(outcome <> 'unpinned' ORDER BY recorded_at, position, number) AS pinned
    FROM judged WHERE outcome IN ('pinned', 'unpinned') OR (pinned AND trust = own_trust)
    GROUP BY space, memory_id
), links AS (
    SELECT space, memory_id, unnest(conflicts_with) AS other FROM store.decisions
), conflicts AS (
    SELECT space, memory_id, list(DISTINCT other ORDER BY other) AS others
    FROM (FROM links UNION ALL SELECT space, other, memory_id FROM links)
    GROUP BY space, memory_id
), timeless AS (
    SELECT space, memory_id, nullif(last(status ORDER BY position, number, step), 'active') AS status
    FROM store.changes WHERE since IS NULL
    GROUP BY space, memory_id
), turning_points AS (
    SELECT * FROM store.changes WHERE since IS NOT NULL
    QUALIFY status <> lag(status, 1, 'active')
        OVER (PARTITION BY space, memory_id ORDER BY since, position, number, step)
), dated AS (
    SELECT * FROM turning_points
    QUALIFY status <> 'active' AND 1 = row_number() OVER (
        PARTITION BY space, memory_id ORDER BY since DESC, position DESC, number DESC, step DESC)
)
SELECT space, memory_id AS id, claim.text AS text, claim.kind AS kind,
       coalesce(timeless.status, dated.status,
                CASE WHEN expires <= now() THEN 'expired' ELSE 'active' END) AS status,
       claim.trust AS trust,
       [turn FOR turn, i IN turn_ids IF list_position(turn_ids, turn) = i] AS turn_ids,
       claim.subject AS subject, claim.key AS key, importance,
       coalesce(pinned, false) AS pinned, expires, valid_from,
       CASE WHEN timeless.status IS NULL
            THEN coalesce(dated.since, CASE WHEN expires <= now() THEN expires END) END AS valid_to,
       learned_at,
       CASE WHEN timeless.status IS NULL THEN dated.by_memory END AS superseded_by,
       coalesce(others, []) AS conflicts_with
FROM said
LEFT JOIN timeless USING (space, memory_id) LEFT JOIN dated USING (space, memory_id)
LEFT JOIN pins USING (space, memory_id) LEFT JOIN conflicts USING (space, memory_id);

CREATE VIEW briefs AS SELECT * FROM store.briefs;
