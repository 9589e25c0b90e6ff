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
)

const sendTimeout = 5 * time.Second

// Sender sends alerts.
type Sender struct {
	Resolver reference.Resolver
	Policy   outbound.Policy
	// Own is the operator's channel, for notices that name no provider.
	Own Channel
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
		channel.Address, channel.Token = strings.TrimSpace(string(data["address"])), strings.TrimSpace(string(data["token"]))
	}
	if _, err := outbound.Parse(channel.Address); err != nil {
		return Channel{}, reference.Unusable{
			Reason:  "AlertProviderInvalid",
			Message: fmt.Sprintf("the address of AlertProvider %s/%s is wrong: %v", provider.Namespace, provider.Name, err),
		}
	}
	return channel, nil
}

// Send posts a message. Its error holds nothing of the channel's address.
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
	var route outbound.Route
	if channel.Proxy != "" {
		if route.Proxy, err = outbound.Parse(channel.Proxy); err != nil {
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
	// Followed, a redirect would turn the post into a get that succeeds and delivers nothing.
	response, err := s.Policy.Transport(route).RoundTrip(request)
	if err != nil {
		return errors.New(outbound.Cause(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	return nil
}
