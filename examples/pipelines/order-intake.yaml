version: 1
id: order-intake
name: Take orders by webhook
description: Tells another service about large orders, with retries, and answers the caller.
nodes:
  - id: hook
    type: trigger:webhook
    config: {path: orders, method: POST}
    pinned:
      body: {id: 7, name: Ada, total: 80}
  - id: large
    type: logic:condition
    label: Large?
    config: {expression: input.body.total > 100}
  - id: notify
    type: action:http
    label: Tell the desk
    retry: {attempts: 3, delay: 1s}
    timeout: 10s
    config:
      method: POST
      url: https://desk.example.com/orders/{{input.body.id}}
      headers:
        Authorization: Bearer {{secret.desk_token}}
        Idempotency-Key: "{{run.step_key}}"
      body: {customer: "{{input.body.name}}", total: "{{input.body.total}}"}
  - id: reply
    type: logic:return
    config:
      value: {id: "{{trigger.body.id}}"}
edges:
  - {from: hook, to: large}
  - {from: large, pin: "true", to: notify}
  - {from: large, pin: "false", to: reply}
  - {from: notify, to: reply}
