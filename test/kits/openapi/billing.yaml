openapi: 3.0.3
info: { title: Billing, version: "1" }
paths:
  /customers/{customerId}/invoices/{number}:
    parameters:
      - { name: customerId, in: path, required: true, schema: { type: integer } }
    get:
      operationId: getInvoice
      summary: Read an invoice.
      parameters:
        - { name: number, in: path, required: true, schema: { type: string } }
        - { name: expand, in: query, schema: { type: array, items: { type: string } } }
        - {
            name: ids,
            in: query,
            style: pipeDelimited,
            explode: false,
            schema: { type: array, items: { type: integer } },
          }
        - { name: filter, in: query, style: deepObject, schema: { type: object } }
        - { name: extra, in: query, schema: { type: object } }
        - { name: X-Note, in: header, schema: { type: string } }
      responses:
        "200":
          description: It.
          content: { application/json: { schema: { $ref: "#/components/schemas/Invoice" } } }
  /credits:
    post:
      operationId: createCredit
      summary: Credit an account.
      parameters:
        - { name: Idempotency-Key, in: header, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [id, customerId, cents]
              properties:
                id: { type: string, readOnly: true }
                customerId: { type: integer }
                cents: { type: integer, minimum: 0, exclusiveMinimum: true }
                invoice: { $ref: "#/components/schemas/Invoice" }
      responses: { "201": { description: Made. } }
  /credits/{key}:
    get:
      operationId: findCredit
      parameters: [{ name: key, in: path, required: true, schema: { type: string } }]
      responses: { "200": { description: It. } }
  /notes:
    post:
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { type: object, properties: { text: { type: string }, meta: { type: object } } }
            encoding: { meta: { style: deepObject } }
      responses: { "204": { description: Made. } }
  /logo:
    put:
      operationId: uploadLogo
      requestBody: { content: { image/png: {} } }
      responses: { "204": { description: Stored. } }
components:
  schemas:
    Invoice:
      type: object
      properties:
        id: { type: integer }
        secret: { type: string }
        replaces: { $ref: "#/components/schemas/Invoice" }
        lines: { type: array, items: { type: object, properties: { text: { type: string }, cost: { type: integer } } } }
