-- +goose Up
-- Times are microseconds since 1970, and 0 means none.

CREATE TABLE settings (
  name  TEXT PRIMARY KEY,
  value BLOB NOT NULL
) STRICT;

CREATE TABLE users (
  name          TEXT PRIMARY KEY COLLATE NOCASE,
  role          TEXT NOT NULL,
  password_hash TEXT NOT NULL,
  created_at    INTEGER NOT NULL
) STRICT;

-- Sessions and API tokens, by the hash of their secret.
CREATE TABLE credentials (
  hash       BLOB PRIMARY KEY,
  id         TEXT NOT NULL UNIQUE,
  kind       TEXT NOT NULL,
  owner      TEXT NOT NULL,
  role       TEXT NOT NULL,
  name       TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE secrets (
  name       TEXT PRIMARY KEY,
  sealed     BLOB NOT NULL,
  updated_at INTEGER NOT NULL
) STRICT;

CREATE TABLE pipelines (
  id          TEXT PRIMARY KEY,
  name        TEXT NOT NULL,
  description TEXT NOT NULL,
  triggers    TEXT NOT NULL,
  version     INTEGER NOT NULL,
  published   INTEGER NOT NULL, -- a revision's id
  created_at  INTEGER NOT NULL,
  updated_at  INTEGER NOT NULL,
  hash        BLOB NOT NULL,
  draft       TEXT NOT NULL
) STRICT;

-- Number 0 marks a snapshot, which lives only as long as the runs that used it.
CREATE TABLE revisions (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  pipeline   TEXT NOT NULL,
  number     INTEGER NOT NULL,
  note       TEXT NOT NULL,
  author     TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  used_at    INTEGER NOT NULL,
  hash       BLOB NOT NULL,
  document   TEXT NOT NULL
) STRICT;
CREATE INDEX revisions_by_pipeline ON revisions (pipeline, number, hash);

-- A run that ends in its first commit is this one row, with its journal inline.
CREATE TABLE runs (
  id       INTEGER PRIMARY KEY,
  pipeline TEXT NOT NULL,
  revision INTEGER NOT NULL,
  node     TEXT NOT NULL, -- the trigger that fired
  test     INTEGER NOT NULL,
  parent   INTEGER NOT NULL,
  source   INTEGER NOT NULL,
  family   INTEGER NOT NULL, -- the run whose files it shares, if not itself
  status   TEXT NOT NULL,
  wake_at  INTEGER NOT NULL,
  ended_at INTEGER NOT NULL,
  error    TEXT NOT NULL, -- masked
  journal  BLOB
) STRICT;
CREATE INDEX runs_by_pipeline ON runs (pipeline);
CREATE INDEX runs_by_status ON runs (status) WHERE status <> 'completed';
CREATE INDEX runs_by_pipeline_status ON runs (pipeline, status) WHERE status <> 'completed';
CREATE INDEX runs_due ON runs (wake_at) WHERE wake_at > 0;
CREATE INDEX runs_by_source ON runs (source) WHERE source > 0;
CREATE INDEX runs_by_family ON runs (family) WHERE family > 0;

CREATE TABLE chunks (
  run  INTEGER NOT NULL,
  seq  INTEGER NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (run, seq)
) STRICT;

-- Idempotency keys, hashed.
CREATE TABLE run_keys (
  hash BLOB PRIMARY KEY,
  run  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX run_keys_by_run ON run_keys (run);

-- Unfinished runs that share a concurrency limit.
CREATE TABLE lanes (
  run      INTEGER PRIMARY KEY,
  lane     BLOB NOT NULL,
  width    INTEGER NOT NULL,
  admitted INTEGER NOT NULL
) STRICT;
CREATE INDEX lanes_in_order ON lanes (lane, admitted);

-- Messages between runs: written in the sender's commit, deleted in the receiver's.
CREATE TABLE mail (
  id     INTEGER PRIMARY KEY AUTOINCREMENT,
  run    INTEGER NOT NULL,
  sealed BLOB NOT NULL
) STRICT;

CREATE TABLE approvals (
  run        INTEGER NOT NULL,
  step       INTEGER NOT NULL,
  step_key   TEXT NOT NULL,
  pipeline   TEXT NOT NULL,
  node       TEXT NOT NULL,
  title      TEXT NOT NULL, -- masked, as is the message
  message    TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  PRIMARY KEY (run, step)
) STRICT;

CREATE TABLE run_stats (
  hour      INTEGER NOT NULL,
  pipeline  TEXT NOT NULL,
  completed INTEGER NOT NULL,
  failed    INTEGER NOT NULL,
  cancelled INTEGER NOT NULL,
  duration  INTEGER NOT NULL,
  PRIMARY KEY (hour, pipeline)
) STRICT, WITHOUT ROWID;

CREATE TABLE schedules (
  name     TEXT PRIMARY KEY,
  next_at  INTEGER NOT NULL,
  last_run INTEGER NOT NULL
) STRICT;

CREATE TABLE state (
  pipeline   TEXT NOT NULL,
  hash       BLOB NOT NULL,
  expires_at INTEGER NOT NULL,
  sealed     BLOB NOT NULL,
  PRIMARY KEY (pipeline, hash)
) STRICT;
CREATE INDEX state_by_expiry ON state (expires_at) WHERE expires_at > 0;

-- The outcome of each change of state, so that a step that runs again changes nothing.
CREATE TABLE state_changes (
  step_key TEXT PRIMARY KEY,
  run      INTEGER NOT NULL,
  sealed   BLOB NOT NULL
) STRICT;
CREATE INDEX state_changes_by_run ON state_changes (run);

-- Each plugin's state, its settings, and the host's records of it.
CREATE TABLE plugin_data (
  plugin TEXT NOT NULL,
  kind   TEXT NOT NULL,
  key    TEXT NOT NULL,
  sealed BLOB NOT NULL,
  PRIMARY KEY (plugin, kind, key)
) STRICT;
