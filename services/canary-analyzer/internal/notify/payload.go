// Package notify sends alerts to chat services.
//
// A controller queues each alert in its object's status.notices, in the same write as the alert's cause. The Outbox
// (outbox.go) then sends it, and the controller removes it from the status. So an alert survives a restart of the
// analyzer and an outage of the chat service. payload.go has each service's format.
package notify

import (
	"encoding/json"
	"fmt"
	"html"
	"strings"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Message is one alert.
type Message struct {
	// Author names the rollout.
	Author   string
	Text     string
	Severity refit.Severity
	Fields   []Field
}

// Field is a detail of a message.
type Field struct{ Name, Value string }

// Channel is where alerts go.
type Channel struct {
	// Type is one of an AlertProvider's types, such as slack.
	Type string
	// Address and Token are secrets, and must not appear in an error or a log.
	Address, Token        string
	Name, Username, Proxy string
}

// payload returns the request body for the channel's service. A message can quote names and replies that a tenant
// chose, so every text is escaped. Otherwise it could notify everyone in a room, or show a link.
func (c Channel) payload(m Message) ([]byte, error) {
	switch c.Type {
	case "slack":
		return json.Marshal(c.attachment(m, strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace))
	case "discord", "rocket":
		return json.Marshal(c.attachment(m, markdown))
	case "msteams":
		return json.Marshal(messageCard(m))
	case "gchat":
		return json.Marshal(chatCard(m))
	default:
		return nil, fmt.Errorf("alerts cannot be sent to a provider of type %q", c.Type)
	}
}

// markdown disables mentions, links and tags by putting a zero-width space into them.
func markdown(text string) string {
	return strings.NewReplacer("@", "@\u200b", "<", "<\u200b", "](", "]\u200b(").Replace(text)
}

func colour(severity refit.Severity) string {
	return map[refit.Severity]string{
		refit.SeverityInfo:  "2EB886",
		refit.SeverityWarn:  "DAA038",
		refit.SeverityError: "A30200",
	}[severity]
}

type slackMessage struct {
	Channel     string            `json:"channel,omitempty"`
	Username    string            `json:"username,omitempty"`
	Attachments []slackAttachment `json:"attachments"`
}

type slackAttachment struct {
	Color    string       `json:"color"`
	Author   string       `json:"author_name"`
	Text     string       `json:"text"`
	Fallback string       `json:"fallback"`
	Fields   []slackField `json:"fields,omitempty"`
}

type slackField struct {
	Title string `json:"title"`
	Value string `json:"value"`
}

func (c Channel) attachment(m Message, escape func(string) string) slackMessage {
	attachment := slackAttachment{
		Color:    "#" + colour(m.Severity),
		Author:   escape(m.Author),
		Text:     escape(m.Text),
		Fallback: escape(m.Author + ": " + m.Text),
	}
	for _, field := range m.Fields {
		attachment.Fields = append(attachment.Fields, slackField{escape(field.Name), escape(field.Value)})
	}
	return slackMessage{Channel: c.Name, Username: c.Username, Attachments: []slackAttachment{attachment}}
}

type teamsCard struct {
	Type     string         `json:"@type"`
	Context  string         `json:"@context"`
	Color    string         `json:"themeColor"`
	Summary  string         `json:"summary"`
	Sections []teamsSection `json:"sections"`
}

type teamsSection struct {
	Title    string      `json:"activityTitle"`
	Subtitle string      `json:"activitySubtitle"`
	Facts    []teamsFact `json:"facts,omitempty"`
	Markdown bool        `json:"markdown"`
}

type teamsFact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func messageCard(m Message) teamsCard {
	section := teamsSection{Title: markdown(m.Text), Subtitle: markdown(m.Author)}
	for _, field := range m.Fields {
		section.Facts = append(section.Facts, teamsFact{markdown(field.Name), markdown(field.Value)})
	}
	return teamsCard{
		Type:     "MessageCard",
		Context:  "https://schema.org/extensions",
		Color:    colour(m.Severity),
		Summary:  m.Author,
		Sections: []teamsSection{section},
	}
}

type chatMessage struct {
	Cards [1]struct {
		ID   string `json:"cardId"`
		Card struct {
			Header struct {
				Title    string `json:"title"`
				Subtitle string `json:"subtitle"`
			} `json:"header"`
			Sections [1]struct {
				Widgets []chatWidget `json:"widgets"`
			} `json:"sections"`
		} `json:"card"`
	} `json:"cardsV2"`
}

type chatWidget struct {
	Paragraph struct {
		Text string `json:"text"`
	} `json:"textParagraph"`
}

func chatCard(m Message) (message chatMessage) {
	message.Cards[0].ID = "refit"
	card := &message.Cards[0].Card
	card.Header.Title, card.Header.Subtitle = m.Author, string(m.Severity)
	add := func(text string) {
		var widget chatWidget
		widget.Paragraph.Text = text
		card.Sections[0].Widgets = append(card.Sections[0].Widgets, widget)
	}
	add(html.EscapeString(m.Text))
	for _, field := range m.Fields {
		add("<b>" + html.EscapeString(field.Name) + "</b>: " + html.EscapeString(field.Value))
	}
	return message
}
