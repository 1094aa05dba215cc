CREATE SCHEMA space;
CREATE TABLE space.fleets (
    name text NOT NULL,
    revision bigint NOT NULL,
    outputs json DEFAULT '{}'::json NOT NULL,
    checks json DEFAULT '[]'::json NOT NULL,
    node_ids json DEFAULT '{}'::json NOT NULL
);
CREATE TABLE space.installation (
    only_row boolean DEFAULT true NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    CONSTRAINT installation_only_row_check CHECK (only_row)
);
CREATE TABLE space.lock_holders (
    fleet text NOT NULL,
    backend_pid integer NOT NULL,
    user_name text NOT NULL,
    host text NOT NULL,
    pid bigint NOT NULL,
    since timestamp with time zone NOT NULL
);
CREATE TABLE space.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE space.resources (
    id text NOT NULL,
    fleet text NOT NULL,
    address text NOT NULL,
    attributes json NOT NULL,
    uses text[] NOT NULL,
    node text NOT NULL,
    generation bigint NOT NULL,
    status text NOT NULL,
    existed boolean NOT NULL,
    failure text NOT NULL,
    lifecycle json,
    restore text NOT NULL,
    CONSTRAINT resources_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'done'::text, 'failed'::text, 'deleting'::text, 'superseded'::text])))
);
CREATE TABLE space.revisions (
    fleet text NOT NULL,
    number bigint NOT NULL,
    author text NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    outcome text,
    git_commit text,
    dirty boolean,
    folder text,
    origin json,
    plan json
);
INSERT INTO space.fleets VALUES ('test', 1, '{"pool":{"sensitive":false,"value":"agents"}}', '[{"from":["sandbox.dev"],"limit":0,"method":"","name":"check.no-ads","type":"cannot_reach","url":"https://ads.good.test/"}]', '{"local":"node-68cfa9fa4b412bb4"}');
INSERT INTO space.installation VALUES (true, '7c83a3df-0a0a-4a64-ac39-901a57e0a406');
INSERT INTO space.lock_holders VALUES ('test', 22997, 'ci', 'runner', 22911, '2026-12-25 14:59:46.578604+00');
INSERT INTO space.migrations VALUES (1, '2026-12-25 14:59:46.447071+00');
INSERT INTO space.resources VALUES ('template-m9r1b8k326qc', 'test', 'template.tiny', '{"cpus":1,"disk":"4GiB","from":{"builtin":"busybox"},"hash":"c1fe779351514cf1","memory":"512MiB","revision":"1"}', '{}', 'local', 1, 'done', true, '', NULL, '');
INSERT INTO space.resources VALUES ('egress-2hbt9a609fev', 'test', 'egress.web', '{"allow":["git.test:22","good.test",{"host":"mirror.test","ports":[80,443],"upstream":"127.0.0.1:8080"}],"deny":["ads.good.test"]}', '{}', 'local', 1, 'done', true, '', NULL, '');
INSERT INTO space.resources VALUES ('pool-k1pfy1mjmnjy', 'test', 'pool.agents', '{"cpus":1,"disk":"4GiB","egress":["egress.web"],"isolation":"any","max":2,"memory":"512MiB","template":"template.tiny","template_hash":"c1fe779351514cf1","warm":1}', '{egress-2hbt9a609fev,template-m9r1b8k326qc}', 'local', 1, 'done', true, '', NULL, '');
INSERT INTO space.resources VALUES ('sandbox-xdmwxne26d4y', 'test', 'sandbox.dev[0]', '{"cpus":1,"disk":"4GiB","egress":["egress.web"],"isolation":"any","memory":"512MiB","state":"running","template":"template.tiny","template_hash":"c1fe779351514cf1"}', '{egress-2hbt9a609fev,template-m9r1b8k326qc}', 'local', 1, 'done', true, '', '{"depends_on":[],"ignore_changes":[],"prevent_destroy":true}', '');
INSERT INTO space.resources VALUES ('sandbox-7v60y7mz7p9h', 'test', 'sandbox.dev[1]', '{"cpus":1,"disk":"4GiB","egress":["egress.web"],"isolation":"any","memory":"512MiB","state":"running","template":"template.tiny","template_hash":"c1fe779351514cf1"}', '{egress-2hbt9a609fev,template-m9r1b8k326qc}', 'local', 1, 'done', true, '', '{"depends_on":[],"ignore_changes":[],"prevent_destroy":true}', '');
INSERT INTO space.revisions VALUES ('test', 1, 'ci@runner', '2026-12-25 14:59:46.627317+00', '2026-12-25 14:59:46.674466+00', 'complete', NULL, NULL, 'old', '{"command":"apply","origin":{"commit":"","commit_author":"","dirty":null,"folder":"old","place":"sha256:5c21caab68294d60c302b92280b1403c4fc925865342b00f55ae161813dd9203","subject":""},"saved_plan":false,"summary":{"check":1,"create":5,"delete":0,"lifecycle":0,"move":0,"output":1,"replace":0,"update":0}}', '{"report":{"access_changes":[{"addresses":["pool.agents","sandbox.dev[0]","sandbox.dev[1]"],"destinations":[{"except":[],"host":"git.test","ports":[22],"rule":{"effect":"allow","host":"git.test","place":"fleet.yaml:7","policy":"egress.web"},"upstream":null,"was_denied_by":null},{"except":[],"host":"good.test","ports":[80,443],"rule":{"effect":"allow","host":"good.test","place":"fleet.yaml:7","policy":"egress.web"},"upstream":null,"was_denied_by":null},{"except":[],"host":"mirror.test","ports":[80,443],"rule":{"effect":"allow","host":"mirror.test","place":"fleet.yaml:7","policy":"egress.web"},"upstream":"127.0.0.1:8080","was_denied_by":null}],"direction":"gain","left_without_network":false}],"capacity":{"cpus":{"after":3,"before":0,"capacity":null,"other_fleets":0,"refused":false},"disk":{"after":12884901888,"before":0,"capacity":null,"other_fleets":0,"refused":false},"fits":true,"memory":{"after":1610612736,"before":0,"capacity":null,"other_fleets":0,"refused":false}},"changes":[{"action":"create","address":"egress.web","after":{"allow":["git.test:22","good.test",{"host":"mirror.test","ports":[80,443],"upstream":"127.0.0.1:8080"}],"deny":["ads.good.test"]},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"egress","reasons":[]},{"action":"create","address":"pool.agents","after":{"cpus":1,"disk":"4GiB","egress":["egress.web"],"isolation":"any","max":2,"memory":"512MiB","template":"template.tiny","template_hash":"c1fe779351514cf1","warm":1},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"pool","reasons":[]},{"action":"create","address":"sandbox.dev[0]","after":{"cpus":1,"disk":"4GiB","egress":["egress.web"],"isolation":"any","memory":"512MiB","state":"running","template":"template.tiny","template_hash":"c1fe779351514cf1"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"sandbox","reasons":[]},{"action":"create","address":"sandbox.dev[1]","after":{"cpus":1,"disk":"4GiB","egress":["egress.web"],"isolation":"any","memory":"512MiB","state":"running","template":"template.tiny","template_hash":"c1fe779351514cf1"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"sandbox","reasons":[]},{"action":"create","address":"template.tiny","after":{"cpus":1,"disk":"4GiB","from":{"builtin":"busybox"},"hash":"c1fe779351514cf1","memory":"512MiB","revision":"1"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"template","reasons":[]}],"check_changes":[{"action":"add","after":{"from":["sandbox.dev"],"limit":null,"method":null,"type":"cannot_reach","url":"https://ads.good.test/"},"before":null,"name":"check.no-ads","weakens":false}],"checks":[{"at_fault":[],"definition":{"from":["sandbox.dev"],"limit":null,"method":null,"type":"cannot_reach","url":"https://ads.good.test/"},"name":"check.no-ads","passed":true,"place":"fleet.yaml:14","total":null}],"commit":null,"fleet":"test","format_version":1,"has_changes":true,"installation":{"id":"7c83a3df-0a0a-4a64-ac39-901a57e0a406","name":"the embedded stack in /home/ci/space"},"lifecycle_changes":[],"moves":[],"notices":[{"code":"new_fleet","message":"this plan would create the fleet test, which this installation does not have."}],"output_changes":[{"action":"create","after":"agents","before":null,"name":"pool","sensitive":false}],"protected":[],"revision":0,"suggested_moves":[],"summary":{"check":1,"create":5,"delete":0,"lifecycle":0,"move":0,"output":1,"replace":0,"update":0},"targeted":false,"warnings":[{"code":"no_vms","message":"node local runs with SPACE_ACCEL=none, and boots nothing."}],"widens":true},"text":"Fleet test (new), on the embedded stack in /home/ci/space\nNotice: this plan would create the fleet test, which this installation does not have.\n\n  + egress.web will be created\n      allow: [git.test:22, good.test, {host: mirror.test, ports: [80, 443], upstream: 127.0.0.1:8080}]\n      deny:  [ads.good.test]\n  + pool.agents will be created\n      cpus:          1\n      disk:          4GiB\n      egress:        [egress.web]\n      isolation:     any\n      max:           2\n      memory:        512MiB\n      template:      template.tiny\n      template_hash: c1fe779351514cf1\n      warm:          1\n  + sandbox.dev[0..1] will be created (2 alike)\n      cpus:          1\n      disk:          4GiB\n      egress:        [egress.web]\n      isolation:     any\n      memory:        512MiB\n      state:         running\n      template:      template.tiny\n      template_hash: c1fe779351514cf1\n  + template.tiny will be created\n      cpus:         1\n      disk:         4GiB\n      from.builtin: busybox\n      hash:         c1fe779351514cf1\n      memory:       512MiB\n      revision:     1\n  + output.pool will be set\n      value: agents\n  + check.no-ads will be added\n      cannot_reach: https://ads.good.test/\n      from:         [sandbox.dev]\n\nAccess changes\n  + pool.agents, sandbox.dev[0..1] gain 3 destinations\n      git.test on port 22; by egress.web (fleet.yaml:7)\n      good.test on ports 80, 443; by egress.web (fleet.yaml:7)\n      mirror.test on ports 80, 443, sent to 127.0.0.1:8080; by egress.web (fleet.yaml:7)\n\nChecks: 1 passed.\nCapacity: needs 3 CPUs (+3), 1.5GiB memory (+1.5GiB), 12GiB disk (+12GiB).\nWarning: node local runs with SPACE_ACCEL=none, and boots nothing.\n\nPlan: 5 to create, 0 to update, 0 to replace, 0 to delete. It also changes 1 output, 1 check. Access widens.\n"}');
ALTER TABLE ONLY space.fleets
    ADD CONSTRAINT fleets_pkey PRIMARY KEY (name);
ALTER TABLE ONLY space.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY space.lock_holders
    ADD CONSTRAINT lock_holders_pkey PRIMARY KEY (fleet);
ALTER TABLE ONLY space.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY space.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (id);
ALTER TABLE ONLY space.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (fleet, number);
CREATE INDEX resources_fleet_idx ON space.resources USING btree (fleet);
ALTER TABLE ONLY space.resources
    ADD CONSTRAINT resources_fleet_fkey FOREIGN KEY (fleet) REFERENCES space.fleets(name);
ALTER TABLE ONLY space.revisions
    ADD CONSTRAINT revisions_fleet_fkey FOREIGN KEY (fleet) REFERENCES space.fleets(name);
