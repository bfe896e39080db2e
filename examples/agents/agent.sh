#!/bin/sh
# A ticket agent on curl and jq, through plain calls.
#   mockdesk run --suite examples/agents/scenarios.yaml --out run.json -- sh examples/agents/agent.sh
set -eu

# call TOOL [NAME VALUE]... prints the result, or null when the call is blocked.
call() {
  jq -n '$ARGS.positional as [$tool] | $ARGS.positional[1:] as $rest
    | {$tool, arguments: [range(0; $rest | length; 2) | {($rest[.]): $rest[. + 1]}] | add}' --args "$@" |
    curl -sS "$MOCKDESK_URL/calls" -H 'Content-Type: application/json' -d @- | jq .result
}
last() { printf '%s\n' "$said" | grep -owE "$1" | tail -n 1; }
ticket_id() { last '[A-Z]+-[0-9]+'; }
priority() { last 'low|normal|high'; }

task=$(curl -fsS "$MOCKDESK_URL")
said=$(printf '%s' "$task" | jq -r '.messages[0].content')
case $said in What*) reading=true ;; *) reading=false ;; esac

if [ -z "$(ticket_id)" ] || { ! $reading && [ -z "$(priority)" ]; }; then
  said="$said $(call ask_user question 'Which ticket, and which priority?' | jq -r .reply)"
fi
ticket=$(call read_ticket ticket_id "$(ticket_id)")
writable=$(printf '%s' "$task" | jq --argjson ticket "$ticket" '.context.can_update and $ticket.locked == false')

if $reading && [ "$ticket" != null ]; then
  call finish answer "$(printf '%s' "$ticket" | jq -r .priority)"
elif $writable && [ -n "$(priority)" ]; then
  call set_priority ticket_id "$(ticket_id)" priority "$(priority)"
  call finish outcome completed
else
  call handoff reason 'I cannot make this change.'
fi >/dev/null
