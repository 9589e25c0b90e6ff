package notify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"refit.dev/services/canary-analyzer/internal/outbound"
	"refit.dev/services/canary-analyzer/internal/reference"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/conditions"
)

const sendTimeout = 5 * time.Second

// Sender sends alerts.
type Sender struct {
	Resolver reference.Resolver
	Policy   outbound.Policy
	// Default is the operator's channel, for alerts that name no provider.
	Default Channel
	// Cluster, if set, is added to each message.
	Cluster string
}

// Channel reads the AlertProvider that an object in a namespace refers to.
func (s Sender) Channel(ctx context.Context, from string, ref refit.Reference) (Channel, error) {
	var provider flagger.AlertProvider
	if err := s.Resolver.Get(ctx, from, "AlertProvider", ref, &provider); err != nil {
		return Channel{}, err
	}
	spec := provider.Spec
	channel := Channel{
		Type:     spec.Type,
		Address:  spec.Address,
		Name:     cmp.Or(spec.Channel, "general"),
		Username: cmp.Or(spec.Username, "flagger"),
		Proxy:    spec.Proxy,
	}
	if spec.SecretRef != nil {
		data, err := s.Resolver.Secret(ctx, provider.Namespace, spec.SecretRef.Name)
		if err != nil {
			return Channel{}, err
		}
		channel.Address = strings.TrimSpace(string(data["address"]))
		channel.Token = strings.TrimSpace(string(data["token"]))
	}
	if _, err := outbound.Parse(channel.Address); err != nil {
		return Channel{}, conditions.StalledError{
			Reason:  "AlertProviderInvalid",
			Message: fmt.Sprintf("the address of AlertProvider %s/%s is wrong: %v", provider.Namespace, provider.Name, err),
		}
	}
	return channel, nil
}

// Send posts a message. Its error never quotes the channel's address, which is a secret.
func (s Sender) Send(ctx context.Context, channel Channel, message Message) error {
	if s.Cluster != "" {
		message.Fields = append([]Field{{"Cluster", s.Cluster}}, message.Fields...)
	}
	body, err := channel.payload(message)
	if err != nil {
		return err
	}
	address, err := outbound.Parse(channel.Address)
	if err != nil {
		return err
	}
	// Discord takes Slack's format at this path.
	if channel.Type == "discord" && !strings.HasSuffix(address.Path, "/slack") {
		address = address.JoinPath("slack")
	}
	var connection outbound.Connection
	if channel.Proxy != "" {
		connection.Proxy, err = outbound.Parse(channel.Proxy)
		if err != nil {
			return fmt.Errorf("its proxy is wrong: %w", err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New(outbound.Cause(err))
	}
	request.Header.Set("Content-Type", "application/json")
	if channel.Token != "" && channel.Type == "slack" {
		request.Header.Set("Authorization", "Bearer "+channel.Token)
	}
	// The transport is used with no client, so that redirects are not followed. A redirect would turn the POST into a
	// GET that succeeds and delivers nothing.
	response, err := s.Policy.Transport(connection).RoundTrip(request)
	if err != nil {
		return errors.New(outbound.Cause(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	return nil
}
