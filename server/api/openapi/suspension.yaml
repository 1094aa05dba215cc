tags:
  - name: suspension
    description: >-
      A suspended sandbox is in its store, and uses none of its node's memory. These calls take as long as the transfer
      does, which goes on if the caller leaves. None of them is drift.

paths:
  /v1/sandboxes/{id}/suspend:
    post:
      operationId: suspendSandbox
      summary: Move a sandbox to its store
      description: Using it wakes it again, unless it has `wake_on_use` set to false.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
      responses:
        "200":
          description: It has left its node.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ArchiveStatus"}
  /v1/sandboxes/{id}/wake:
    post:
      operationId: wakeSandbox
      summary: Bring a sandbox back from its store
      description: One that was paused comes back paused. It does nothing to one that is awake.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ArchiveReturn"}
      responses:
        "200":
          description: It is on its node.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ArchiveStatus"}
  /v1/sandboxes/{id}/backup:
    get:
      operationId: getBackup
      summary: Show a sandbox's newest upload
      x-role: read
      parameters:
        - $ref: "#/components/parameters/SandboxId"
      responses:
        "200":
          description: What state has recorded.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ArchiveStatus"}
    post:
      operationId: createBackup
      summary: Upload a checkpoint while the sandbox runs on
      description: It takes the place of the last upload.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
      responses:
        "200":
          description: The upload is whole.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ArchiveStatus"}
  /v1/sandboxes/{id}/backup/restore:
    post:
      operationId: restoreBackup
      summary: Take a sandbox back to its newest upload
      description: What it has done since is lost. It works also when the node has lost its disk.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/BackupRestore"}
      responses:
        "200":
          description: It is as it was then.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ArchiveStatus"}

components:
  schemas:
    ArchiveReturn:
      type: object
      additionalProperties: false
      properties:
        from_disk:
          type: boolean
          default: false
          description: Boots the disk, and gives up the memory. It is for a checkpoint that the node cannot restore.
    BackupRestore:
      type: object
      additionalProperties: false
      properties:
        from_disk: {type: boolean, default: false, description: "Boots the disk, and gives up the memory."}
        predecessor:
          type: boolean
          default: false
          description: Takes the newest upload of an earlier sandbox with its address, as after the loss of a node.
    ArchiveStatus:
      type: object
      required: [id, suspended, archive, taken_at, sent_bytes, stored_bytes, overdue, overdue_at, failure]
      properties:
        id: {type: string, description: The sandbox's.}
        suspended: {type: boolean}
        archive: {type: string, nullable: true, description: "The newest whole upload: a suspension or a backup."}
        taken_at: {type: string, format: date-time, nullable: true}
        sent_bytes: {type: integer, format: int64, nullable: true, description: What that upload sent.}
        stored_bytes:
          type: integer
          format: int64
          nullable: true
          description: What it needs in the store, with all that it shares.
        overdue: {type: boolean}
        overdue_at: {type: string, format: date-time, nullable: true, description: Null if no backup is due.}
        failure: {type: string, nullable: true, description: Why the last upload failed.}

x-errors:
  in_use: {status: 409, retryable: true, description: "The sandbox was used during its upload, and goes on."}
  superseded: {status: 409, retryable: true, description: A later change took this one's place.}
  moving: {status: 409, retryable: true, description: The sandbox is on its way to another node.}
  checkpoint_incompatible: {status: 409, description: Another VMM or processor took the checkpoint.}
  no_backup: {status: 409, description: The sandbox has never been uploaded.}
  cannot_suspend: {status: 409, description: "The node runs no VMs, or its agent is too old."}
  archive_missing: {status: 502, description: The store lacks the sandbox's archive.}
  archive_damaged: {status: 502, description: A chunk in the store is missing or has been changed. The cause names it.}
  store_refused: {status: 502, description: The object store refused the node.}
  key_refused: {status: 502, description: The key has been revoked.}
  key_missing: {status: 502, description: The store lacks the archive's data key.}
  key_damaged: {status: 502, description: The archive's data key has been changed in the store.}
  store_unreachable: {status: 503, retryable: true, description: The object store does not answer.}
  key_unreachable: {status: 503, retryable: true, description: The key's service does not answer.}
