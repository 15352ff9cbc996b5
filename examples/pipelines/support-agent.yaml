version: 1
id: support-agent
name: Chat with a support agent
description: Remembers each conversation, looks up orders, and asks a person before a refund. It needs a provider under Settings > AI.
nodes:
  - id: chat
    type: trigger:chat
  - id: agent
    type: llm:agent
    label: Support
    config:
      system: You help a shop's customers. Look an order up before you speak of it, and keep your answers short.
      prompt: "{{input.message}}"
      memoryKey: "{{input.conversation}}"
  - id: order
    type: tool:http
    label: Look up order
    config:
      toolDescription: Gives an order's status, lines and total.
      arguments:
        - {name: order, type: string, required: true, description: Such as A-1042}
      url: https://shop.example.com/orders/{{args.order}}
  - id: refund
    type: tool:http
    label: Refund order
    config:
      toolDescription: Refunds all or part of an order.
      arguments:
        - {name: order, type: string, required: true}
        - {name: amount, type: number, required: true}
      requireApproval: true
      method: POST
      url: https://shop.example.com/orders/{{args.order}}/refunds
      headers: {Idempotency-Key: "{{run.step_key}}"}
      body: {amount: "{{args.amount}}"}
  - id: reply
    type: logic:return
    config: {value: "{{input.content}}"}
edges:
  - {from: chat, to: agent}
  - {from: agent, pin: tool, to: order}
  - {from: agent, pin: tool, to: refund}
  - {from: agent, to: reply}
