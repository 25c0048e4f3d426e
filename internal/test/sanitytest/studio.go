package sanitytest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// Put publishes a document. A plain plan will do: the _id defaults to "plan",
// the types to the schema's, and a feature's _key to its id or else its position.
func (s *Server) Put(document string) {
	if !gjson.Valid(document) {
		s.t.Errorf("not JSON: %s", document)
		return
	}
	doc := objectOf(gjson.Parse(document))
	doc.setText("_id", cmp.Or(doc.text("_id"), "plan"))
	doc.setText("_type", cmp.Or(doc.text("_type"), "ralphProject"))
	if list := doc.features(); list != nil {
		for i, f := range list {
			if f["_key"] == nil {
				f.setText("_key", cmp.Or(f.text("id"), fmt.Sprint(i+1)))
			}
			f.setText("_type", "ralphFeature")
		}
		doc.setFeatures(list)
	}
	s.locked(func() {
		s.stamp(doc)
		s.documents[doc.text("_id")] = doc
	})
}

// Delete removes a document.
func (s *Server) Delete(id string) { s.locked(func() { delete(s.documents, id) }) }

// Document returns a document as JSON, or null. No id means the first project.
func (s *Server) Document(id string) (document string) {
	s.locked(func() { document = string(s.documents[cmp.Or(id, s.first())].json()) })
	return document
}

// Feature returns a field of the first project's feature with this _key, or
// else this id: a string's text, other values as JSON, and "" for none.
func (s *Server) Feature(key, field string) string {
	doc := gjson.Parse(s.Document(""))
	found := doc.Get(fmt.Sprintf("features.#(_key==%q)", key))
	if !found.Exists() {
		found = doc.Get(fmt.Sprintf("features.#(id==%q)", key))
	}
	return found.Get(field).String()
}

// Edit publishes a JSON value in a field of a feature, found as by Feature.
// An empty value clears the field.
func (s *Server) Edit(key, field, value string) {
	key = s.Feature(key, "_key")
	s.publish(func(doc object) {
		if value != "" && !gjson.Valid(value) || !doc.edit(key, field, value) {
			s.t.Errorf("cannot set %s of feature %q to %s", field, key, value)
		}
	})
}

// Append publishes one more feature, which needs a _key or an id.
func (s *Server) Append(feature string) {
	f := objectOf(gjson.Parse(feature))
	f.setText("_key", cmp.Or(f.text("_key"), f.text("id")))
	f.setText("_type", "ralphFeature")
	s.publish(func(doc object) { doc.setFeatures(append(doc.features(), f)) })
}

// Remove publishes the first project without a feature, found as by Feature.
func (s *Server) Remove(key string) {
	key = s.Feature(key, "_key")
	s.publish(func(doc object) {
		doc.setFeatures(slices.DeleteFunc(doc.features(), func(f object) bool { return f.text("_key") == key }))
	})
}

func (s *Server) publish(edit func(object)) {
	s.locked(func() {
		doc := s.documents[s.first()]
		if doc == nil {
			s.t.Errorf("there is no document to edit")
			return
		}
		edit(doc)
		s.stamp(doc)
	})
}
