package rules

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// etcd is the URL of etcd's JSON gateway. The observer reads etcd directly, because watches on the API server cannot
// be resumed across its restart, and do not say in which order objects of two kinds were written.
type etcd string

// span is a range of keys. A read sets Revision, and a watch sets From.
type span struct {
	Key      []byte `json:"key"`
	End      []byte `json:"range_end,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	From     int64  `json:"start_revision,omitempty"`
}

type entry struct {
	Key      []byte `json:"key"`
	Value    []byte `json:"value"`
	Revision int64  `json:"mod_revision,string"`
}

type event struct {
	// Type is "DELETE" for a deletion, and empty for any other write.
	Type  string `json:"type"`
	Entry entry  `json:"kv"`
}

type listing struct {
	Header struct {
		Revision int64 `json:"revision,string"`
	} `json:"header"`
	Entries []entry `json:"kvs"`
}

func (e etcd) revision(ctx context.Context) (int64, error) {
	found, err := e.get(ctx, span{Key: []byte("/")})
	return found.Header.Revision, err
}

func (e etcd) list(ctx context.Context, prefix string, revision int64) ([]entry, error) {
	end := []byte(prefix)
	end[len(end)-1]++
	found, err := e.get(ctx, span{Key: []byte(prefix), End: end, Revision: revision})
	return found.Entries, err
}

func (e etcd) get(ctx context.Context, keys span) (found listing, err error) {
	body, err := post(ctx, string(e)+"/v3/kv/range", keys)
	if err != nil {
		return found, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&found)
	return found, err
}

// watch calls handle with every change after a revision. It watches all keys, so that the caller sees every revision
// and can tell when it has caught up. It returns only with an error.
func (e etcd) watch(ctx context.Context, after int64, handle func([]event) error) error {
	body, err := post(ctx, string(e)+"/v3/watch", map[string]span{
		"create_request": {Key: []byte{0}, End: []byte{0}, From: after + 1},
	})
	if err != nil {
		return err
	}
	defer body.Close()
	for decoder := json.NewDecoder(body); ; {
		var message struct {
			Result struct {
				Canceled bool    `json:"canceled"`
				Reason   string  `json:"cancel_reason"`
				Events   []event `json:"events"`
			} `json:"result"`
		}
		if err := decoder.Decode(&message); err != nil {
			return fmt.Errorf("watching etcd: %w", err)
		}
		if message.Result.Canceled {
			return fmt.Errorf("etcd ended the watch: %s", message.Result.Reason)
		}
		if err := handle(message.Result.Events); err != nil {
			return err
		}
	}
}

func post[Request span | map[string]span](ctx context.Context, url string, content Request) (io.ReadCloser, error) {
	data, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("asking etcd: %w", err)
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	return response.Body, nil
}
