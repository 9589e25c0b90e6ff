package podupdate

import (
	"cmp"
	"encoding/json"
	"slices"
)

// PreviousContainer is a container as it was before an update.
type PreviousContainer struct {
	Name     string `json:"-"`
	Image    string `json:"image"`
	ID       string `json:"id,omitempty"`
	ImageID  string `json:"imageID,omitempty"`
	Restarts int32  `json:"restarts,omitempty"`
	// Final is set if putting Image back would not undo the change, or could not be seen to.
	Final bool `json:"final,omitempty"`
}

// PreviousContainers is sorted by name, and stored as an object with those keys. A controller holds one for
// every pod, and a map would be several times the size of its content.
type PreviousContainers []PreviousContainer

// Of returns a container's baseline, which has no name if there is none.
func (b PreviousContainers) Of(container string) PreviousContainer {
	for _, before := range b {
		if before.Name == container {
			return before
		}
	}
	return PreviousContainer{}
}

// with returns a new list, in which newer's entries win.
func (b PreviousContainers) with(newer ...PreviousContainer) PreviousContainers {
	all := slices.Concat(newer, b)
	slices.SortStableFunc(all, func(a, b PreviousContainer) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b PreviousContainer) bool { return a.Name == b.Name })
}

// MarshalJSON writes the object.
func (b PreviousContainers) MarshalJSON() ([]byte, error) {
	byName := make(map[string]PreviousContainer, len(b))
	for _, before := range b {
		byName[before.Name] = before
	}
	return json.Marshal(byName)
}

// UnmarshalJSON reads the object.
func (b *PreviousContainers) UnmarshalJSON(data []byte) error {
	var byName map[string]PreviousContainer
	if err := json.Unmarshal(data, &byName); err != nil {
		return err
	}
	var all []PreviousContainer
	for name, before := range byName {
		before.Name = name
		all = append(all, before)
	}
	*b = PreviousContainers(nil).with(all...)
	return nil
}
