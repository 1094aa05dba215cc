tags:
  - name: files
    description: >-
      A sandbox's files, as its default user or as `user`. A relative path starts in the working folder. A path whose
      `..` climb above where it starts is refused.

paths:
  /v1/sandboxes/{id}/files:
    get:
      operationId: readFile
      summary: Read a file
      description: The reply states its length, so one that breaks off is never taken for whole.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/FilePath"
        - $ref: "#/components/parameters/FileUser"
        - name: Range
          in: header
          description: One range, such as `bytes=0-99`, `bytes=100-` or `bytes=-100`. Any other is passed over.
          schema: {type: string, maxLength: 1000}
        - name: If-Range
          in: header
          description: An earlier reply's `ETag`. If the file has changed since, all of it is sent.
          schema: {type: string, maxLength: 1000}
      responses:
        "200":
          description: The file.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        "206":
          description: The range.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
    put:
      operationId: writeFile
      summary: Write a file
      description: Its folders are made. It replaces the old file only once the whole body has come.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/FilePath"
        - $ref: "#/components/parameters/FileUser"
        - name: mode
          in: query
          description: With none, the old file's, or 0644.
          schema: {$ref: "#/components/schemas/FileMode"}
        - name: replace
          in: query
          description: If false, a file that exists is an error.
          schema: {type: boolean, default: true}
      requestBody:
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200": {$ref: "#/components/responses/File"}
    delete:
      operationId: deleteFile
      summary: Delete a file, a link or a folder
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/FilePath"
        - $ref: "#/components/parameters/FileUser"
        - name: recursive
          in: query
          description: Deletes a folder with all that it holds.
          schema: {type: boolean, default: false}
      responses:
        "204": {description: It is gone.}
  /v1/sandboxes/{id}/files/stat:
    get:
      operationId: statFile
      summary: Describe a file
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/FilePath"
        - $ref: "#/components/parameters/FileUser"
        - name: follow
          in: query
          description: Describes what a link leads to.
          schema: {type: boolean, default: false}
      responses:
        "200": {$ref: "#/components/responses/File"}
  /v1/sandboxes/{id}/files/list:
    get:
      operationId: listFiles
      summary: List a folder
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/FilePath"
        - $ref: "#/components/parameters/FileUser"
        - $ref: "#/components/parameters/Limit"
        - name: cursor
          in: query
          description: The `next` of the page before.
          schema: {type: string, maxLength: 340}
      responses:
        "200":
          description: A page of its entries, by the bytes of their names.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/File"}}
                  next: {$ref: "#/components/schemas/Next"}
  /v1/sandboxes/{id}/files/mkdir:
    post:
      operationId: makeFolder
      summary: Make a folder, with its parents
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/FileUser"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [path]
              properties:
                path: {$ref: "#/components/schemas/FilePath"}
                mode: {$ref: "#/components/schemas/FileMode"}
      responses:
        "200": {$ref: "#/components/responses/File"}
  /v1/sandboxes/{id}/files/move:
    post:
      operationId: moveFile
      summary: Move a file or a folder
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/FileUser"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [from, to]
              properties:
                from: {$ref: "#/components/schemas/FilePath"}
                to: {$ref: "#/components/schemas/FilePath"}
                replace: {type: boolean, default: true, description: "If false, something at `to` is an error."}
      responses:
        "200": {$ref: "#/components/responses/File"}
  /v1/sandboxes/{id}/files/watch:
    get:
      operationId: watchFiles
      summary: Stream the changes to a folder or a file
      description: >-
        Each event's data is a JSON object whose `type` is the event's name. `ready` comes first. `create`, `write`,
        `remove`, `rename` and `attributes` have `folder` and a `path` from what is watched. `overflow` says that some
        were lost, `end` that what was watched is gone, and `error` why the stream ends. A watch cannot be resumed.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/FilePath"
        - $ref: "#/components/parameters/FileUser"
        - name: recursive
          in: query
          description: Watches the folders below it too.
          schema: {type: boolean, default: false}
      responses:
        "200":
          description: Server-sent events.
          content:
            text/event-stream:
              schema: {$ref: "#/components/schemas/Event"}

components:
  parameters:
    FilePath:
      name: path
      in: query
      required: true
      description: From the root, or from the working folder.
      schema: {$ref: "#/components/schemas/FilePath"}
    FileUser:
      name: user
      in: query
      description: A name or a uid, with an optional `:GROUP`.
      schema: {type: string, maxLength: 256}

  responses:
    File:
      description: The file or the folder.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/File"}

  schemas:
    FilePath: {type: string, minLength: 1, maxLength: 4095, x-allow-nul: true}  # the handler checks its bytes
    FileMode: {type: string, pattern: "^[0-7]{3,4}$", description: "In octal, such as 0755."}
    File:
      type: object
      required: [name, path, type, size, mode, uid, gid, owner, group, modified_at, target]
      properties:
        name: {type: string}
        path: {type: string, description: From the root.}
        path_base64: {type: string, format: byte, description: Only for a path that is not UTF-8.}
        type: {type: string, enum: [file, folder, link, other]}
        size: {type: integer}
        mode: {$ref: "#/components/schemas/FileMode"}
        uid: {type: integer}
        gid: {type: integer}
        owner: {type: string}
        group: {type: string}
        modified_at: {$ref: "#/components/schemas/Time"}
        target: {type: string, nullable: true, description: A link's.}

x-errors:
  bad_path: {status: 400, description: "The path climbs out, or is not a path."}
  no_such_user: {status: 400, description: The sandbox has no such user or group.}
  permission_denied: {status: 403, description: The user may not do that to the file.}
  read_only: {status: 403, description: The file system is read-only.}
  no_such_file: {status: 404, description: The sandbox has no such file.}
  already_exists: {status: 409, description: Something has that name.}
  not_a_folder: {status: 409, description: A folder was needed there.}
  is_a_folder: {status: 409, description: A file was needed there.}
  not_a_file: {status: 409, description: "It is a device, a pipe or a socket."}
  not_empty: {status: 409, description: The folder holds something.}
  file_changed: {status: 409, retryable: true, description: The file shrank while it was read.}
  bad_range: {status: 416, description: The range lies outside the file.}
  too_many_watches: {status: 429, description: The guest's kernel watches as many folders as it can.}
