# kubectl -n argocd patch configmap argocd-cm --patch-file argocd-health.yaml
data:
  resource.customizations.health.rocket.hextech.io_Cluster: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = "NotReady"
    local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
      if condition.status == "True" and states[condition.type] then state = states[condition.type] end
    end
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.rocket.hextech.io_Distribution: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = status.phase
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.rocket.hextech.io_Application: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = "NotReady"
    local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
      if condition.status == "True" and states[condition.type] then state = states[condition.type] end
    end
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.claim.tmax.io_ClusterClaim: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = "NotReady"
    local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
      if condition.status == "True" and states[condition.type] then state = states[condition.type] end
    end
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.claim.tmax.io_ClusterUpdateClaim: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = "NotReady"
    local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
      if condition.status == "True" and states[condition.type] then state = states[condition.type] end
    end
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.slipway.dev_ProvisionedCluster: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = "NotReady"
    local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
      if condition.status == "True" and states[condition.type] then state = states[condition.type] end
    end
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.slipway.dev_FleetUpgrade: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = "NotReady"
    local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
      if condition.status == "True" and states[condition.type] then state = states[condition.type] end
    end
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.infrastructure.cluster.x-k8s.io_HarvesterCluster: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = "NotReady"
    local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
      if condition.status == "True" and states[condition.type] then state = states[condition.type] end
    end
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.infrastructure.cluster.x-k8s.io_HarvesterMachine: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = "NotReady"
    local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
      if condition.status == "True" and states[condition.type] then state = states[condition.type] end
    end
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.slipway.dev_Peering: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = "NotReady"
    local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
      if condition.status == "True" and states[condition.type] then state = states[condition.type] end
    end
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.authentication.liqo.io_Tenant: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = "NotReady"
    local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
      if condition.status == "True" and states[condition.type] then state = states[condition.type] end
    end
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.authentication.liqo.io_Identity: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = "NotReady"
    local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
      if condition.status == "True" and states[condition.type] then state = states[condition.type] end
    end
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.authentication.liqo.io_ResourceSlice: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = status.phase
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
  resource.customizations.health.authentication.liqo.io_Renew: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Slipway" }
    end
    local state = "NotReady"
    local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
      if condition.status == "True" and states[condition.type] then state = states[condition.type] end
    end
    local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
    return { status = healths[state] or "Progressing", message = status.message }
