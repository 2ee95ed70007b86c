package yarn

// The field numbers of YARN's messages, from yarn_protos.proto and yarn_service_protos.proto of Hadoop 3.4.
// Each line holds the fields that we use of one message.
const (
	// onlyField is the field of a message that has just one, or of which we use only the first: PriorityProto, most of
	// the clients' requests and responses, FinishApplicationMasterResponseProto and StartContainersRequestProto.
	onlyField = 1
	// mapKey and mapValue are the fields of the String...MapProto messages.
	mapKey, mapValue = 1, 2

	applicationIDSequence, applicationIDClusterStart = 1, 2       // ApplicationIdProto
	attemptIDApplication, attemptIDNumber            = 1, 2       // ApplicationAttemptIdProto
	containerIDAttempt, containerIDNumber            = 2, 3       // ContainerIdProto
	nodeIDHost, nodeIDPort                           = 1, 2       // NodeIdProto
	resourceMB, resourceCores, resourceOthers        = 1, 2, 3    // ResourceProto
	urlScheme, urlHost, urlPort, urlFile             = 1, 2, 3, 4 // URLProto

	// ResourceInformationProto
	otherName, otherAmount, otherUnits = 1, 2, 3
	// LocalResourceProto
	localURL, localSize, localTime, localType, localVisibility = 1, 2, 3, 4, 5
	// ContainerLaunchContextProto
	launchResources, launchTokens, launchCommand = 1, 2, 5
	// GetNewApplicationResponseProto
	newApplicationID, newApplicationLargest = 1, 2
	// ApplicationSubmissionContextProto
	submissionID, submissionName, submissionQueue, submissionPriority, submissionLaunch         = 1, 2, 3, 4, 5
	submissionMaxAttempts, submissionResource, submissionType, submissionTags, submissionLabels = 8, 9, 10, 12, 16
	submissionCancelTokens                                                                      = 6
	submissionMasterAsk                                                                         = 17
	// ApplicationReportProto
	reportID, reportUser, reportQueue, reportName, reportState, reportURL, reportDiagnostics = 1, 2, 3, 4, 8, 9, 10
	reportSubmitted, reportFinished, reportFinalStatus, reportType, reportLaunched           = 11, 12, 13, 18, 27
	// QueueInfoProto and its QueueStatisticsProto
	queueStatistics, statisticsPendingContainers = 10, 17
	// NodeReportProto
	nodeReportID, nodeReportRack = 1, 3

	// RegisterApplicationMasterRequestProto and FinishApplicationMasterRequestProto
	registerHost, registerPort      = 1, 2
	finishDiagnostics, finishStatus = 1, 3
	// AllocateRequestProto
	allocateAsk, allocateRelease, allocateBlacklist, allocateResponseID, allocateProgress = 1, 2, 3, 4, 5
	// ResourceRequestProto
	askPriority, askPlace, askResource, askCount, askLabels = 1, 2, 3, 4, 6
	// ResourceBlacklistRequestProto
	blacklistAdd, blacklistRemove = 1, 2
	// AllocateResponseProto
	allocatedResponseID, allocatedContainers, allocatedEnded, allocatedHeadroom, allocatedUpdatedNodes = 2, 3, 4, 5, 6
	allocatedNodeCount, allocatedPreemption, allocatedNodeTokens, allocatedMasterToken                 = 7, 8, 9, 12
	// PreemptionMessageProto and its PreemptionContractProto
	preemptionStrict, preemptionContract, contractContainers = 1, 2, 2
	// NMTokenProto
	nodeTokenNode, nodeTokenToken = 1, 2
	// ContainerProto
	containerID, containerNode, containerResource, containerPriority, containerToken = 1, 2, 4, 5, 6
	// ContainerStatusProto
	endedID, endedDiagnostics, endedExitStatus = 1, 3, 4

	// StartContainerRequestProto
	startLaunch, startToken = 1, 2
	// StartContainersResponseProto, its ContainerExceptionMapProto, and that one's SerializedExceptionProto
	startedRefusals, refusalException, exceptionMessage = 3, 2, 1
)

// The values of YARN's enums.
const (
	stateAccepted, stateRunning, stateFinished, stateFailed, stateKilled = 4, 5, 6, 7, 8 // YarnApplicationStateProto
	finalSucceeded, finalFailed, finalKilled                             = 1, 2, 3       // FinalApplicationStatusProto
	nodeRunning                                                          = 2             // NodeStateProto
	plainFile                                                            = 2             // LocalResourceTypeProto
	keptForUser, keptForApplication                                      = 2, 3          // LocalResourceVisibilityProto
)
