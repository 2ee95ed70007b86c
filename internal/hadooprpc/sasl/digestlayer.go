package sasl

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rc4"
	"encoding/binary"
	"hash"
)

const (
	cipher3DES = "3des"
	cipherRC4  = "rc4"

	macSize     = 10
	trailerSize = 6
)

// digestLayer wraps messages after a DIGEST-MD5 handshake (RFC 2831, sections 2.3 and 2.4):
//
//	message
//	padding     only with 3des: n bytes of value n, from 1 to 8, which fill the cipher's last block
//	MAC         the first 10 bytes of HMAC-MD5 of the sequence number and the message
//	0x0001
//	uint32      the sequence number, from 0
//
// At the level Privacy all but the last six bytes is encrypted. The cipher's state carries over from one message to the next.
type digestLayer struct{ out, in direction }

// direction is the state of the messages that go one way.
type direction struct {
	mac       hash.Hash
	sequence  uint32
	crypt     func(dst, src []byte) // nil at the level Integrity
	blockSize int                   // 0 if there is no padding
}

// newDigestLayer derives the keys. out and in are the RFC's names for the two directions.
func newDigestLayer(sessionKey []byte, cipherName, out, in string) (*digestLayer, error) {
	var layer digestLayer
	if err := layer.out.setKeys(sessionKey, cipherName, out, cipher.NewCBCEncrypter); err != nil {
		return nil, err
	}
	return &layer, layer.in.setKeys(sessionKey, cipherName, in, cipher.NewCBCDecrypter)
}

func (d *direction) setKeys(sessionKey []byte, cipherName, way string, chain func(cipher.Block, []byte) cipher.BlockMode) error {
	d.mac = hmac.New(md5.New, hashf("%sDigest session key to %s signing key magic constant", sessionKey, way))
	key := hashf("%sDigest H(A1) to %s sealing key magic constant", sessionKey, way)
	switch cipherName {
	case cipherRC4:
		stream, err := rc4.NewCipher(key)
		if err != nil {
			return err
		}
		d.crypt = stream.XORKeyStream
	case cipher3DES:
		first, second := desKey(key[:7]), desKey(key[7:14])
		block, err := des.NewTripleDESCipher(bytes.Join([][]byte{first, second, first}, nil))
		if err != nil {
			return err
		}
		d.crypt, d.blockSize = chain(block, key[8:]).CryptBlocks, des.BlockSize
	}
	return nil
}

// desKey spreads 56 bits over 8 bytes. DES ignores the lowest bit of each.
func desKey(seven []byte) []byte {
	bits := binary.BigEndian.Uint64(append([]byte{0}, seven...))
	key := make([]byte, 8)
	for i := range key {
		key[i] = byte(bits>>(7*(7-i))) << 1
	}
	return key
}

// sign returns what follows the next message and its padding, before encryption.
func (d *direction) sign(message []byte) []byte {
	sequence := binary.BigEndian.AppendUint32(nil, d.sequence)
	d.sequence++
	d.mac.Reset()
	d.mac.Write(sequence)
	d.mac.Write(message)
	return append(append(d.mac.Sum(nil)[:macSize], 0, 1), sequence...)
}

func (l *digestLayer) Wrap(message []byte) ([]byte, error) {
	wrapped := append(make([]byte, 0, len(message)+l.out.blockSize+macSize+trailerSize), message...)
	if size := l.out.blockSize; size > 0 {
		padding := size - (len(message)+macSize)%size
		wrapped = append(wrapped, bytes.Repeat([]byte{byte(padding)}, padding)...)
	}
	wrapped = append(wrapped, l.out.sign(message)...)
	if l.out.crypt != nil {
		sealed := wrapped[:len(wrapped)-trailerSize]
		l.out.crypt(sealed, sealed)
	}
	return wrapped, nil
}

func (l *digestLayer) Unwrap(wrapped []byte) ([]byte, error) {
	end := len(wrapped) - macSize - trailerSize // of the message and its padding
	if end <= 0 || l.in.blockSize > 0 && (end+macSize)%l.in.blockSize != 0 {
		return nil, ErrTampered
	}
	if l.in.crypt != nil {
		l.in.crypt(wrapped[:end+macSize], wrapped[:end+macSize])
	}
	message := wrapped[:end]
	if l.in.blockSize > 0 {
		message = message[:max(0, end-int(message[end-1]))]
	}
	if !hmac.Equal(l.in.sign(message), wrapped[end:]) {
		return nil, ErrTampered
	}
	return message, nil
}
