package v1beta1

import (
	"encoding/json"
	"testing"
)

func TestTargetPortIsReadAsMeant(t *testing.T) {
	for given, want := range map[string]string{
		`null`: `null`, `0`: `null`, `"0"`: `null`, `""`: `null`,
		`8080`: `8080`, `"8080"`: `8080`, `"http"`: `"http"`,
		// This must not wrap around to 8080.
		`"4294975376"`: `"4294975376"`,
	} {
		var service Service
		if err := json.Unmarshal([]byte(`{"targetPort": `+given+`}`), &service); err != nil {
			t.Fatal(err)
		}
		if got, err := json.Marshal(service.TargetPortOrNil()); err != nil || string(got) != want {
			t.Errorf("%s is read as %s, %v; want %s", given, got, err, want)
		}
	}
}
