package hdfs

// The field numbers of Hadoop's protobuf messages. A name is the message's, shortened, and then the field's.

// Requests to the NameNode (ClientNamenodeProtocol.proto).
const (
	requestPath = 1 // in every request that starts with a path
	result      = 1 // in every response that has one field

	listingStartAfter   = 2
	listingNeedLocation = 3

	locateOffset = 2
	locateLength = 3

	mkdirsMasked   = 2
	mkdirsParents  = 3
	mkdirsUnmasked = 4

	renameTarget    = 2
	renameOverwrite = 3

	deleteRecursive = 2

	chmodPermission = 2

	chownUser  = 2
	chownGroup = 3

	timesModified = 2
	timesAccessed = 3

	replicationCount = 2

	accessRights = 2

	safeModeAction     = 1
	safeModeOnlyActive = 2

	createMasked         = 2
	createClient         = 3
	createFlags          = 4
	createParents        = 5
	createReplication    = 6
	createBlockSize      = 7
	createCryptoVersions = 8
	createUnmasked       = 9

	appendClient = 2

	addBlockClient   = 2
	addBlockPrevious = 3
	addBlockExcluded = 4
	addBlockFileID   = 5

	abandonBlock  = 1
	abandonPath   = 2
	abandonClient = 3
	abandonFileID = 4

	completeClient = 2
	completeLast   = 3
	completeFileID = 4

	renewLeaseClient = 1

	newStampBlock  = 1
	newStampClient = 2

	updateClient     = 1
	updateOldBlock   = 2
	updateNewBlock   = 3
	updateNodes      = 4
	updateStorageIDs = 5

	additionalBlock      = 2
	additionalExisting   = 3
	additionalExcluded   = 4
	additionalCount      = 5
	additionalClient     = 6
	additionalStorageIDs = 7
	additionalFileID     = 8
)

// The NameNode's responses and records (hdfs.proto and encryption.proto).
const (
	appendedBlock  = 1 // AppendResponseProto
	appendedStatus = 2

	spaceCapacity  = 1 // GetFsStatsResponseProto
	spaceUsed      = 2
	spaceRemaining = 3

	quotaNames = 2 // QuotaUsageProto
	quotaBytes = 4

	pageEntries   = 1 // DirectoryListingProto
	pageRemaining = 2

	permissionBits = 1 // FsPermissionProto

	statusType        = 1 // HdfsFileStatusProto
	statusName        = 2
	statusLength      = 3
	statusPermission  = 4
	statusOwner       = 5
	statusGroup       = 6
	statusModTime     = 7
	statusAccessTime  = 8
	statusReplication = 10
	statusBlockSize   = 11
	statusLocations   = 12
	statusFileID      = 13
	statusEncryption  = 15
	statusECPolicy    = 17

	defaultsBlockSize       = 1 // FsServerDefaultsProto
	defaultsReplication     = 4
	defaultsEncryptTransfer = 6
	defaultsTrashMinutes    = 7
	defaultsKeyProvider     = 9

	fileLength       = 1 // LocatedBlocksProto
	fileBlocks       = 2
	fileLastBlock    = 4
	fileLastComplete = 5
	fileEncryption   = 6
	fileECPolicy     = 7

	locatedID           = 1 // LocatedBlockProto
	locatedOffset       = 2
	locatedNodes        = 3
	locatedToken        = 5
	locatedStorageTypes = 7
	locatedStorageIDs   = 8
	locatedPartIndices  = 9
	locatedPartTokens   = 10

	blockPool   = 1 // ExtendedBlockProto
	blockNumber = 2
	blockStamp  = 3
	blockLength = 4

	nodeID = 1 // DatanodeInfoProto

	nodeIP           = 1 // DatanodeIDProto
	nodeHost         = 2
	nodeTransferPort = 4
	nodeRPCPort      = 6

	policyName     = 1 // ErasureCodingPolicyProto
	policySchema   = 2
	policyCellSize = 3
	policyID       = 4

	schemaCodec  = 1 // ECSchemaProto
	schemaData   = 2
	schemaParity = 3

	encryptionSuite      = 1 // FileEncryptionInfoProto
	encryptionKey        = 3
	encryptionIV         = 4
	encryptionKeyName    = 5
	encryptionKeyVersion = 6

	zonePath = 2 // EncryptionZoneProto

	transferKeyID        = 1 // DataEncryptionKeyProto
	transferKeyPool      = 2
	transferKeyNonce     = 3
	transferKeySecret    = 4
	transferKeyExpiry    = 5
	transferKeyAlgorithm = 6
)

// Messages to and from DataNodes (datatransfer.proto and ClientDatanodeProtocol.proto).
const (
	handshakeStatus  = 1 // DataTransferEncryptorMessageProto
	handshakePayload = 2
	handshakeMessage = 3
	handshakeCipher  = 4

	cipherSuite  = 1 // CipherOptionProto; in and out are as the DataNode sees them
	cipherInKey  = 2
	cipherInIV   = 3
	cipherOutKey = 4
	cipherOutIV  = 5

	operationHeader = 1 // in every request to a DataNode

	headerBase   = 1 // ClientOperationHeaderProto
	headerClient = 2

	baseBlock = 1 // BaseHeaderProto
	baseToken = 2

	readOffset = 2 // OpReadBlockProto
	readLength = 3

	writeTargets            = 2 // OpWriteBlockProto
	writeStage              = 4
	writePipelineSize       = 5
	writeLeastReceived      = 6
	writeMostReceived       = 7
	writeNewStamp           = 8
	writeChecksum           = 9
	writeStorageType        = 11
	writeTargetStorageTypes = 12
	writeStorageID          = 16
	writeTargetStorageIDs   = 17

	copyTargets      = 2 // OpTransferBlockProto
	copyStorageTypes = 3
	copyStorageIDs   = 4

	replyStatus       = 1 // BlockOpResponseProto and ClientReadStatusProto
	replyFirstBadLink = 2
	replyReadInfo     = 4
	replyMessage      = 5

	readInfoChecksum = 1 // ReadOpChecksumInfoProto

	checksumType      = 1 // ChecksumProto
	checksumChunkSize = 2

	packetOffset   = 1 // PacketHeaderProto
	packetSequence = 2
	packetLast     = 3
	packetLength   = 4

	ackSequence = 1 // PipelineAckProto
	ackStatuses = 2

	visibleLengthBlock = 1 // GetReplicaVisibleLengthRequestProto
)
