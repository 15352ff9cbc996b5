version: 1
id: refund-approval
name: Ask before a large refund
description: Waits in the Approvals inbox for up to two days, across restarts.
nodes:
  - id: request
    type: trigger:manual
    config:
      inputs:
        - {name: order, label: Order, type: string, default: A-1042}
        - {name: amount, label: Amount, type: number, default: 480}
  - id: large
    type: logic:condition
    label: Over 100?
    config: {expression: input.amount > 100}
  - id: ask
    type: logic:approval
    label: Ask the desk
    config:
      title: Refund {{input.amount}} for order {{input.order}}?
      timeout: 2d
  - id: refund
    type: logic:return
    label: Refund
    config:
      value: {order: "{{trigger.order}}", refunded: true}
  - id: refuse
    type: logic:return
    label: Refuse
    config:
      value:
        order: "{{trigger.order}}"
        refunded: false
        reason: "{{input.answer?.comment ?? 'Nobody answered'}}"
edges:
  - {from: request, to: large}
  - {from: large, pin: "true", to: ask}
  - {from: large, pin: "false", to: refund}
  - {from: ask, pin: approved, to: refund}
  - {from: ask, pin: rejected, to: refuse}
  - {from: ask, pin: timeout, to: refuse}
