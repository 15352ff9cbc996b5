version: 1
id: order-tiers
name: Sort orders into tiers
description: A loop, a branch and a summary. It runs as it is, with no network.
nodes:
  - id: start
    type: trigger:manual
    config:
      inputs:
        - {name: threshold, label: Large orders start at, type: number, default: 100}
  - id: orders
    type: logic:set
    label: Sample orders
    config:
      values:
        orders:
          - {id: 9007199254740993, postcode: "01234", total: 250}
          - {id: 9007199254740994, postcode: "80331", total: 19.99}
          - {id: 9007199254740995, postcode: "10115", total: 120}
  - id: each
    type: logic:for_each
    label: For each order
    config: {items: "{{input.orders}}"}
  - id: large
    type: logic:condition
    label: Large?
    config: {expression: item.total >= trigger.threshold}
  - id: priority
    type: logic:set
    label: Priority
    config:
      values: {id: "{{item.id}}", total: "{{item.total}}", tier: priority}
  - id: standard
    type: logic:set
    label: Standard
    config:
      values: {id: "{{item.id}}", total: "{{item.total}}", tier: standard}
  - id: totals
    type: logic:summarize
    label: Revenue by tier
    config:
      inputPath: results
      groupByPath: tier
      metrics:
        - {name: revenue, op: sum, fieldPath: total}
  - id: reply
    type: logic:return
    config:
      value: {orders: "{{input.results}}", tiers: "{{input.summary.groups}}"}
edges:
  - {from: start, to: orders}
  - {from: orders, to: each}
  - {from: each, pin: each, to: large}
  - {from: large, pin: "true", to: priority}
  - {from: large, pin: "false", to: standard}
  - {from: each, pin: done, to: totals}
  - {from: totals, to: reply}
