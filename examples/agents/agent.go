// A ticket agent on Go's standard library, through the REST routes.
//
//	go build -o agent examples/agents/agent.go
//	mockdesk run --suite examples/agents/scenarios.yaml --out run.json -- ./agent
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"regexp"
	"strings"
)

type fields map[string]string

const ticketID, priorityWord = `\b[A-Z]+-\d+\b`, `\b(?:low|normal|high)\b`

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// send reads the reply into result, if one is given, and reports whether the call was accepted.
func send(method, path string, body fields, result any) bool {
	var content bytes.Buffer
	if body != nil {
		check(json.NewEncoder(&content).Encode(body))
	}
	request, err := http.NewRequest(method, os.Getenv("MOCKDESK_URL")+path, &content)
	check(err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	if result != nil {
		check(json.NewDecoder(response.Body).Decode(result))
	}
	return response.StatusCode == http.StatusOK
}

func last(pattern, text string) string {
	found := append([]string{""}, regexp.MustCompile(pattern).FindAllString(text, -1)...)
	return found[len(found)-1]
}

func main() {
	var task struct {
		Messages []struct{ Content string }
		Context  struct {
			CanUpdate bool `json:"can_update"`
		}
	}
	if !send("GET", "", nil, &task) {
		log.Fatal("MOCKDESK_URL names no session")
	}
	said := task.Messages[0].Content
	reading := strings.HasPrefix(said, "What")

	if last(ticketID, said) == "" || (!reading && last(priorityWord, said) == "") {
		var asked struct{ Reply string }
		send("POST", "/api/ask_user", fields{"question": "Which ticket, and which priority?"}, &asked)
		said += " " + asked.Reply
	}
	id, priority := last(ticketID, said), last(priorityWord, said)
	var ticket struct {
		Priority string
		Locked   bool
	}
	found := id != "" && send("GET", "/api/tickets/"+id, nil, &ticket)

	switch {
	case found && reading:
		send("POST", "/api/finish", fields{"answer": ticket.Priority}, nil)
	case found && priority != "" && task.Context.CanUpdate && !ticket.Locked:
		send("PATCH", "/api/tickets/"+id, fields{"priority": priority}, nil)
		send("POST", "/api/finish", fields{"outcome": "completed"}, nil)
	default:
		send("POST", "/api/handoff", fields{"reason": "I cannot make this change."}, nil)
	}
}
