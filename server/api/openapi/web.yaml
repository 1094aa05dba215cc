tags:
  - name: web
    description: The read-only web page. Its files hold no data, which it reads from the other operations with a token.

paths:
  /:
    get:
      operationId: getPage
      summary: Get the web page
      x-role: none
      responses:
        "200":
          description: The page.
          content:
            text/html:
              schema: {type: string}
  /assets/{name}:
    get:
      operationId: getAsset
      summary: Get one of the page's files
      x-role: none
      parameters:
        - name: name
          in: path
          required: true
          description: The file's name.
          schema: {type: string, minLength: 1, maxLength: 64}
      responses:
        "200":
          description: The file.
          content:
            "*/*":
              schema: {type: string}
