version: 1
id: uptime-check
name: Watch a site
description: Checks a site every five minutes, and fails once when it goes down.
nodes:
  - id: tick
    type: trigger:cron
    config: {schedule: "*/5 * * * *", overlap: skip}
  - id: fetch
    type: action:http
    label: Fetch the site
    retry: {attempts: 3, delay: 2s}
    config: {url: "https://example.com/"}
  - id: up
    type: logic:state
    label: Remember up
    config: {operation: set, key: site, value: up}
  - id: down
    type: logic:state
    label: Remember down
    config: {operation: set, key: site, value: down}
  - id: news
    type: logic:condition
    label: Was it up?
    config: {expression: input.previous != "down"}
  - id: alarm
    type: logic:fail
    label: Raise the alarm
    config: {message: "The site is down: {{$('fetch').error}}"}
edges:
  - {from: tick, to: fetch}
  - {from: fetch, to: up}
  - {from: fetch, pin: onError, to: down}
  - {from: down, to: news}
  - {from: news, pin: "true", to: alarm}
