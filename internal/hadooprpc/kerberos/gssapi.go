package kerberos

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/gostream/gostream/internal/hadooprpc/sasl"
)

// A token of the handshake is tagged [APPLICATION 0], and holds the mechanism's OID, two bytes for its kind,
// and a Kerberos message (RFC 4121, section 4.1).
const (
	mechanismOID = "\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02" // 1.2.840.113554.1.2.2
	kindRequest  = "\x01\x00"
	kindReply    = "\x02\x00"

	// contextChecksum has no channel bindings. Its last four bytes ask for mutual authentication,
	// replay and sequence checks, privacy and integrity, and not for delegation: no ticket of ours goes to the server.
	contextChecksum = "\x10\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" + "\x3e\x00\x00\x00"
)

// gssapi is the SASL mechanism of that name (RFC 4752). It takes three turns:
//
//  1. We send a ticket, and the time encrypted with the ticket's session key.
//  2. The server returns that time, encrypted again. Only the ticket's service could have read it.
//  3. The server signs the levels of protection that it offers, and we sign our choice.
type gssapi struct {
	ticket        ticket
	authenticator types.Authenticator
	policy        sasl.Policy
	started       bool
	layer         *wrapper        // set by turn 2
	level         sasl.Protection // set by turn 3
}

// Mechanism returns a handshake with the server that is SERVICE/HOST@REALM. Its first challenge is empty,
// and its first answer also serves HTTP's Negotiate.
func (l *Login) Mechanism(service string, policy sasl.Policy) (sasl.Mechanism, error) {
	held, err := l.serviceTicket(service)
	if err != nil {
		return nil, err
	}
	user, realm := types.ParseSPNString(l.Principal)
	authenticator, err := types.NewAuthenticator(realm, user)
	authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: []byte(contextChecksum)}
	return &gssapi{ticket: held, authenticator: authenticator, policy: policy}, err
}

func (g *gssapi) Answer(challenge []byte) ([]byte, error) {
	switch {
	case !g.started:
		g.started = true
		return g.presentTicket()
	case g.layer == nil:
		return nil, g.checkServer(challenge)
	case g.level == 0:
		return g.chooseLevel(challenge)
	}
	return nil, errors.New("the server goes on after the end of the Kerberos handshake")
}

func (g *gssapi) presentTicket() ([]byte, error) {
	request, err := messages.NewAPReq(g.ticket.Ticket, g.ticket.key, g.authenticator)
	if err != nil {
		return nil, err
	}
	types.SetFlag(&request.APOptions, flags.APOptionMutualRequired)
	encoded, err := request.Marshal()
	return asn1tools.AddASNAppTag(append([]byte(mechanismOID+kindRequest), encoded...), 0), err
}

func (g *gssapi) checkServer(token []byte) error {
	var tagged asn1.RawValue
	if _, err := asn1.Unmarshal(token, &tagged); err != nil {
		return sasl.ErrUnproven
	}
	var reply messages.APRep
	encoded, isReply := bytes.CutPrefix(tagged.Bytes, []byte(mechanismOID+kindReply))
	if !isReply || reply.Unmarshal(encoded) != nil {
		return sasl.ErrUnproven
	}
	var proof messages.EncAPRepPart
	plain, err := decrypt(g.ticket.key, reply.EncPart.Cipher, keyusage.AP_REP_ENCPART)
	if err != nil || proof.Unmarshal(plain) != nil || proof.CTime.Unix() != g.authenticator.CTime.Unix() || proof.Cusec != g.authenticator.Cusec {
		return sasl.ErrUnproven
	}
	g.layer = &wrapper{key: g.ticket.key, serverKey: proof.Subkey, sent: uint64(g.authenticator.SeqNumber), received: uint64(uint32(proof.SequenceNumber))}
	return nil
}

func (g *gssapi) chooseLevel(token []byte) ([]byte, error) {
	offer, err := g.layer.Unwrap(token) // the levels' bits, then three bytes for the size of the server's buffer
	if err != nil || len(offer) != 4 {
		return nil, sasl.ErrUnproven
	}
	level, err := g.policy.Choose(sasl.Protection(offer[0]))
	if err != nil {
		return nil, err
	}
	choice, err := g.layer.Wrap([]byte{byte(level), 1, 0, 0})
	g.level, g.layer.sealed = level, level == sasl.Privacy
	return choice, err
}

func (g *gssapi) Layer() (sasl.Layer, error) {
	switch g.level {
	case 0:
		return nil, sasl.ErrUnproven
	case sasl.Authentication:
		return nil, nil
	}
	return g.layer, nil
}

// decrypt checks the length first, which gokrb5 does not.
func decrypt(key types.EncryptionKey, sealed []byte, usage uint32) ([]byte, error) {
	algorithm, err := crypto.GetEtype(key.KeyType)
	if err != nil {
		return nil, err
	}
	if len(sealed) <= algorithm.GetConfounderByteSize()+algorithm.GetHMACBitLength()/8 {
		return nil, sasl.ErrTampered
	}
	return algorithm.DecryptMessage(key.KeyValue, sealed, usage)
}

// The header of a wrapped message.
const (
	headerSize = 16
	wrapID     = "\x05\x04"

	flagFromServer = 1
	flagSealed     = 2
	flagServerKey  = 4
)

// wrapper protects messages as RFC 4121, section 4.2, says. Each starts with a header:
//
//	0x0504, flags, 0xff
//	uint16  extra: the bytes of filler if sealed, else those of the checksum
//	uint16  rotation: how many bytes the sender has moved from the body's end to its start
//	uint64  sequence number
//
// A sealed body is the message, the filler and a copy of the header, encrypted. Any other body is the message
// and then a checksum of it and the header. Rotation counts as 0 in the copy, and extra too in the checksum.
type wrapper struct {
	key            types.EncryptionKey
	serverKey      types.EncryptionKey // replaces key if the server has sent one
	sealed         bool
	sent, received uint64 // the next sequence numbers
}

// header returns a header whose extra and rotation are 0, and the key that goes with it.
func (w *wrapper) header(flags byte, sequence uint64) ([]byte, types.EncryptionKey) {
	key := w.key
	if len(w.serverKey.KeyValue) > 0 {
		key, flags = w.serverKey, flags|flagServerKey
	}
	if w.sealed {
		flags |= flagSealed
	}
	return binary.BigEndian.AppendUint64(append([]byte(wrapID), flags, 0xff, 0, 0, 0, 0), sequence), key
}

func (w *wrapper) Wrap(message []byte) ([]byte, error) {
	header, key := w.header(0, w.sent)
	w.sent++
	algorithm, err := crypto.GetEtype(key.KeyType)
	if err != nil {
		return nil, err
	}
	if w.sealed {
		_, body, err := algorithm.EncryptMessage(key.KeyValue, slices.Concat(message, header), keyusage.GSSAPI_INITIATOR_SEAL)
		return append(header, body...), err
	}
	checksum, err := algorithm.GetChecksumHash(key.KeyValue, slices.Concat(message, header), keyusage.GSSAPI_INITIATOR_SEAL)
	binary.BigEndian.PutUint16(header[4:], uint16(len(checksum)))
	return slices.Concat(header, message, checksum), err
}

func (w *wrapper) Unwrap(wrapped []byte) ([]byte, error) {
	header, key := w.header(flagFromServer, w.received)
	w.received++
	if len(wrapped) <= headerSize || !bytes.Equal(wrapped[:4], header[:4]) || !bytes.Equal(wrapped[8:headerSize], header[8:]) {
		return nil, sasl.ErrTampered
	}
	body := wrapped[headerSize:]
	extra, rotation := int(binary.BigEndian.Uint16(wrapped[4:])), int(binary.BigEndian.Uint16(wrapped[6:]))%len(body)
	if rotation > 0 {
		body = slices.Concat(body[rotation:], body[:rotation])
	}
	if w.sealed {
		binary.BigEndian.PutUint16(header[4:], uint16(extra))
		plain, err := decrypt(key, body, keyusage.GSSAPI_ACCEPTOR_SEAL)
		if err != nil || len(plain) < extra+headerSize || !bytes.HasSuffix(plain, header) {
			return nil, sasl.ErrTampered
		}
		return plain[:len(plain)-extra-headerSize], nil
	}
	algorithm, err := crypto.GetEtype(key.KeyType)
	if err != nil {
		return nil, fmt.Errorf("the server's Kerberos key: %w", err)
	}
	end := len(body) - extra
	if end < 0 || !algorithm.VerifyChecksum(key.KeyValue, slices.Concat(body[:end], header), body[end:], keyusage.GSSAPI_ACCEPTOR_SEAL) {
		return nil, sasl.ErrTampered
	}
	return body[:end], nil
}
