UPDATE space.credential_store SET generation = 100, key_id = '24740c9394937c50';
INSERT INTO space.credential_values (fleet, name, scope, holder, sealed, revoked, source, author, changed_at, generation)
VALUES ('test', 'credential.api', 'fleet', '',
        '1:IUOj6NBfHA/+ui1DAG8uXETVstRH0V0IrA/yTs+JEHiMjXckm0qZ6O9DRunulTHasIfyhON2uczR+oOsyszqcsdjmT3T8b9LAg==',
        false, '', 'ci@example.com', now(), 100);
