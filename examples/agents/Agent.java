// A ticket agent on Java's standard library, through the REST routes.
//   mockdesk run --suite examples/agents/scenarios.yaml --out run.json -- java examples/agents/Agent.java

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.regex.Pattern;

public class Agent {
    static final HttpClient HTTP = HttpClient.newHttpClient();
    static final String TICKET = "\\b[A-Z]+-\\d+\\b", PRIORITY = "\\b(?:low|normal|high)\\b";

    /** The reply's body, or the empty string when the call is blocked. */
    static String send(String method, String path, String body) throws Exception {
        var request = HttpRequest.newBuilder(URI.create(System.getenv("MOCKDESK_URL") + path))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        var response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
        return response.statusCode() == 200 ? response.body() : "";
    }

    // The standard library has no JSON, and these two are enough here. Use a parser in a real agent.
    static String json(String name, String value) {
        return "{\"" + name + "\": \"" + value + "\"}";
    }

    static String field(String name, String json) {
        var found = Pattern.compile("\"" + name + "\":\"((?:[^\"\\\\]++|\\\\.)*+)\"").matcher(json);
        return found.find() ? found.group(1) : "";
    }

    static String last(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results().map(m -> m.group()).reduce("", (a, b) -> b);
    }

    public static void main(String[] args) throws Exception {
        String task = send("GET", "", ""), said = field("content", task);
        boolean reading = said.startsWith("What");

        if (last(TICKET, said).isEmpty() || (!reading && last(PRIORITY, said).isEmpty())) {
            said += " " + field("reply", send("POST", "/api/ask_user", json("question", "Which ticket, and which priority?")));
        }
        String id = last(TICKET, said), priority = last(PRIORITY, said);
        String ticket = id.isEmpty() ? "" : send("GET", "/api/tickets/" + id, "");

        if (reading && !ticket.isEmpty()) {
            send("POST", "/api/finish", json("answer", field("priority", ticket)));
        } else if (!priority.isEmpty() && task.contains("\"can_update\":true") && ticket.contains("\"locked\":false")) {
            send("PATCH", "/api/tickets/" + id, json("priority", priority));
            send("POST", "/api/finish", json("outcome", "completed"));
        } else {
            send("POST", "/api/handoff", json("reason", "I cannot make this change."));
        }
    }
}
