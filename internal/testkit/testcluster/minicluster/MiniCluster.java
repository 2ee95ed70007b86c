import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyShell;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSCluster.DataNodeProperties;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.server.namenode.NameNodeAdapter;
import org.apache.hadoop.hdfs.tools.CryptoAdmin;
import org.apache.hadoop.hdfs.tools.DFSAdmin;
import org.apache.hadoop.hdfs.tools.ECAdmin;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.util.StringUtils;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SignalContainerRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.SignalContainerCommand;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.ContainerManagerImpl;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerAppReport;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;

/**
 * Hadoop's mini cluster on loopback: HDFS with 3 or 5 DataNodes, YARN with 2 NodeManagers.
 *
 * <p>The one argument is the kind, which hadoop.go describes. The clients' configuration goes
 * to ./conf, and then the URL of the control server to ./ready. It runs until it is killed or its
 * standard input ends.
 */
public final class MiniCluster {
  /** DataNode i and NodeManager i share a host of their own, so locality and blacklists work. */
  private static final String[] HOSTS = {"127.0.0.2", "127.0.0.3", "127.0.0.4", "127.0.0.5", "127.0.0.6"};

  private static final String GPU = "yarn.io/gpu";
  private static final String LABEL = "fast";
  private static final List<Socket> RESERVED_PORTS = new ArrayList<>();

  private final boolean ha;
  private final Configuration core = new Configuration(false);
  private final Configuration hdfs = new Configuration(false);
  private final Configuration yarn = new Configuration(false);
  private final Configuration mapred = new Configuration(false);
  private final Configuration servers = new Configuration(false); // what clients are not told
  private final NodeManager[] nodeManagers = new NodeManager[2];
  private MiniDFSCluster dfsCluster;
  private MiniYARNCluster yarnCluster;
  private final Map<String, DataNodeProperties> stoppedDataNodes = new HashMap<>();
  private int activeNameNode;

  private MiniCluster(boolean ha) {
    this.ha = ha;
  }

  public static void main(String[] args) {
    try {
      String kind = args[0];
      MiniCluster cluster = new MiniCluster(kind.equals("yarn-ha") || kind.equals("yarn-kerberos-integrity"));
      cluster.secure(kind);
      cluster.startHdfs(kind.equals("hdfs") ? 5 : 3);
      write(cluster.hdfs, Path.of("server", "hdfs-site.xml")); // Localizers know only the class path.
      if (!kind.equals("hdfs")) {
        cluster.startYarn(kind.equals("yarn-mapreduce"));
      }
      cluster.writeConfiguration();
      HttpServer control = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
      control.createContext("/", cluster::serveFault);
      control.createContext("/application/", cluster::serveApplication);
      control.createContext("/hadoop", cluster::serveCommand);
      control.createContext("/namenode-calls", cluster::serveNameNodeCalls);
      control.start();
      Files.writeString(Path.of("ready.tmp"), "http://127.0.0.1:" + control.getAddress().getPort());
      Files.move(Path.of("ready.tmp"), Path.of("ready"));
      System.in.transferTo(OutputStream.nullOutputStream());
      cluster.stopNodeManagers();
    } catch (Throwable e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0);
  }

  private void secure(String kind) throws Exception {
    boolean kerberos = kind.startsWith("yarn-kerberos");
    String proxy = kerberos ? "alice" : System.getProperty("user.name");
    servers.set("hadoop.proxyuser." + proxy + ".users", "bob");
    servers.set("hadoop.proxyuser." + proxy + ".hosts", "*");
    servers.set("hadoop.user.group.static.mapping.overrides", "alice=users;bob=users;batch=users;hdfs=users");
    if (kerberos) {
      String protection = kind.equals("yarn-kerberos") ? "privacy" : kind.substring("yarn-kerberos-".length());
      Security.startKerberos(protection, core, hdfs, yarn, servers);
      write(core, Path.of("server", "core-site.xml")); // Some servers load the settings anew.
    }
    if (kind.equals("hdfs")) {
      servers.set("fs.trash.interval", "60");
      servers.set("dfs.block.access.token.enable", "true");
      servers.set("dfs.encrypt.data.transfer", "true");
      servers.set("dfs.encrypt.data.transfer.algorithm", "rc4");
      write(core, Path.of("server", "core-site.xml"));
    }
    if (kind.equals("hdfs") || kind.equals("yarn-kerberos")) {
      servers.set("hadoop.security.key.provider.path", Security.startKeyServer(kerberos, proxy));
    }
  }

  private <C extends Configuration> C withSettings(C conf) {
    for (Configuration site : List.of(core, hdfs, yarn, servers)) {
      site.forEach(entry -> conf.set(entry.getKey(), entry.getValue()));
    }
    return conf;
  }

  private void startHdfs(int dataNodes) throws IOException {
    hdfs.set("dfs.replication", "3");
    Configuration conf = withSettings(new HdfsConfiguration());
    conf.set("hadoop.tmp.dir", new File("tmp").getAbsolutePath());
    conf.set("dfs.namenode.fs-limits.min-block-size", "0");
    conf.set("dfs.namenode.redundancy.considerLoad", "false");
    MiniDFSCluster.Builder builder =
        new MiniDFSCluster.Builder(conf, new File("dfs").getAbsoluteFile()).numDataNodes(dataNodes).hosts(HOSTS);
    if (ha) {
      builder.nnTopology(MiniDFSNNTopology.simpleHATopology());
    }
    dfsCluster = builder.build();
    dfsCluster.waitActive();
    for (String host : HOSTS) {
      NetUtils.addStaticResolution(host, host); // The builder mapped them all to localhost.
    }
    if (ha) {
      dfsCluster.transitionToActive(0);
    }
    DistributedFileSystem files = dfsCluster.getFileSystem(0);
    for (String folder : List.of("/tmp", "/tmp/hadoop-yarn/staging", "/user")) {
      files.mkdirs(hdfsPath(folder));
      files.setPermission(hdfsPath(folder), new FsPermission((short) 01777));
    }
    files.mkdirs(files.getHomeDirectory());
    for (String user : List.of("alice", "bob", "batch")) {
      files.mkdirs(hdfsPath("/user/" + user));
      files.setOwner(hdfsPath("/user/" + user), user, "users");
    }
    if (!ha) {
      core.set("fs.defaultFS", "hdfs://127.0.0.1:" + dfsCluster.getNameNodePort());
      return;
    }
    core.set("fs.defaultFS", "hdfs://mini");
    hdfs.set("dfs.nameservices", "mini");
    hdfs.set("dfs.ha.namenodes.mini", "nn0,nn1");
    for (int i = 0; i < 2; i++) {
      hdfs.set("dfs.namenode.rpc-address.mini.nn" + i, "127.0.0.1:" + dfsCluster.getNameNodePort(i));
    }
    hdfs.set("dfs.client.failover.proxy.provider.mini",
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
  }

  private static org.apache.hadoop.fs.Path hdfsPath(String path) {
    return new org.apache.hadoop.fs.Path(path);
  }

  private void startYarn(boolean mapReduce) throws Exception {
    assignResourceManagerPorts();
    mapred.set("mapreduce.framework.name", "yarn");
    Configuration conf = withSettings(new YarnConfiguration());
    conf.set("hadoop.tmp.dir", new File("tmp").getAbsolutePath());
    conf.set("yarn.minicluster.fixed.ports", "true");
    conf.set("yarn.minicluster.use-rpc", "true");
    conf.set("yarn.minicluster.yarn.nodemanager.resource.memory-mb", "16384");
    conf.set("yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", "100");
    conf.set("yarn.cluster.max-application-priority", "10");
    Configuration queues = queues();
    if (ha) {
      offerLabelsAndGpus(conf, queues);
      conf.set("yarn.resourcemanager.ha.automatic-failover.enabled", "false");
      conf.set("yarn.resourcemanager.cluster-id", "mini");
      conf.set("yarn.resourcemanager.recovery.enabled", "true");
      conf.set("yarn.resourcemanager.fs.state-store.uri", new File("rmstore").toURI().toString());
      conf.set("yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms", "1000");
      conf.set("yarn.client.failover-sleep-base-ms", "200");
      conf.set("yarn.client.failover-sleep-max-ms", "500");
      conf.set("yarn.minicluster.control-resource-monitoring", "true");
      conf.set("yarn.nodemanager.resource.memory.enforced", "false"); // True leaves the checks to cgroups.
      conf.set("yarn.nodemanager.container-monitor.interval-ms", "1000");
    }
    if (mapReduce) {
      conf.set("yarn.nodemanager.aux-services", "mapreduce_shuffle");
      conf.set("yarn.nodemanager.aux-services.mapreduce_shuffle.class", "org.apache.hadoop.mapred.ShuffleHandler");
      conf.set("mapreduce.shuffle.port", "0");
      yarn.set("yarn.is.minicluster", "true"); // Hands the client's class path to Hadoop's tasks.
    } else {
      // Containers are granted at a node's heartbeat. The race with Hadoop keeps the default, a second.
      conf.set("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "250");
      conf.set("yarn.nodemanager.log-container-debug-info.enabled", "false"); // It starts several processes.
    }
    write(queues, Path.of("server", "capacity-scheduler.xml")); // The class path starts with ./server.
    yarnCluster = new MiniYARNCluster("mini", ha ? 2 : 1, nodeManagers.length, 1, 1);
    yarnCluster.init(conf);
    for (int i = 0; i < nodeManagers.length; i++) {
      nodeManagers[i] = yarnCluster.getNodeManager(i);
      nodeManagers[i].getConfig().set("yarn.nodemanager.address", HOSTS[i] + ":0");
    }
    yarnCluster.start();
    awaitNodeManagers();
  }

  private void assignResourceManagerPorts() throws IOException {
    if (ha) {
      yarn.set("yarn.resourcemanager.ha.enabled", "true");
      yarn.set("yarn.resourcemanager.ha.rm-ids", "rm0,rm1");
    }
    for (String id : ha ? List.of(".rm0", ".rm1") : List.of("")) {
      for (String service : List.of("", "scheduler.", "admin.", "resource-tracker.", "webapp.")) {
        yarn.set("yarn.resourcemanager." + service + "address" + id, "127.0.0.1:" + reservePort());
      }
    }
  }

  /**
   * Returns a loopback port for one of this process's servers. A standby ResourceManager opens its
   * ports only at a failover, and by then Linux could have given them to anyone. So a socket stays
   * bound to the port. It does not listen, which lets a server that sets SO_REUSEADDR bind there too.
   */
  static int reservePort() throws IOException {
    Socket socket = new Socket();
    socket.setReuseAddress(true);
    socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    RESERVED_PORTS.add(socket);
    return socket.getLocalPort();
  }

  private static Configuration queues() {
    Configuration queues = new Configuration(false);
    String prefix = "yarn.scheduler.capacity.";
    queues.set(prefix + "maximum-am-resource-percent", "1");
    queues.set(prefix + "root.queues", "default,etl");
    for (String queue : List.of("default", "etl")) {
      queues.set(prefix + "root." + queue + ".capacity", queue.equals("default") ? "80" : "20");
      queues.set(prefix + "root." + queue + ".user-limit-factor", "10");
    }
    return queues;
  }

  /** Gives each node 8 GPUs, which exist only in the scheduler's books, and lets the default queue use labelled nodes. */
  private static void offerLabelsAndGpus(Configuration conf, Configuration queues) throws IOException {
    Configuration types = new Configuration(false);
    types.set("yarn.resource-types", GPU);
    write(types, Path.of("server", "resource-types.xml"));
    conf.set("yarn.nodemanager.resource-type." + GPU, "8");
    conf.set("yarn.nodemanager.resource.cpu-vcores", "16");
    conf.set("yarn.node-labels.enabled", "true");
    conf.set("yarn.node-labels.fs-store.root-dir", new File("labels").toURI().toString());
    String prefix = "yarn.scheduler.capacity.";
    queues.set(prefix + "resource-calculator", "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator");
    for (String queue : List.of("root", "root.default")) {
      queues.set(prefix + queue + ".accessible-node-labels." + LABEL + ".capacity", "100");
    }
  }

  private void writeConfiguration() throws IOException {
    write(core, Path.of("conf", "core-site.xml"));
    write(hdfs, Path.of("conf", "hdfs-site.xml"));
    write(yarn, Path.of("conf", "yarn-site.xml"));
    write(mapred, Path.of("conf", "mapred-site.xml"));
  }

  static void write(Configuration conf, Path file) throws IOException {
    Files.createDirectories(file.getParent());
    try (OutputStream out = Files.newOutputStream(file)) {
      conf.writeXml(out);
    }
  }

  private void awaitNodeManagers() throws InterruptedException {
    while (yarnCluster.getResourceManager().getResourceScheduler().getNumClusterNodes() < nodeManagers.length) {
      Thread.sleep(50);
    }
  }

  /** Stopping a NodeManager ends its containers, which would outlive this process. */
  private void stopNodeManagers() {
    Arrays.stream(nodeManagers).filter(Objects::nonNull).parallel().forEach(NodeManager::stop);
  }

  /**
   * Serves the ResourceManager's record of GET /application/ID. Its own REST service does not work
   * in a JVM that also holds NodeManagers.
   */
  private void serveApplication(HttpExchange exchange) throws IOException {
    ApplicationId id = ApplicationId.fromString(exchange.getRequestURI().getPath().split("/")[2]);
    ResourceManager manager = yarnCluster.getResourceManager();
    RMApp app = manager.getRMContext().getRMApps().get(id);
    Container master = app.getCurrentAppAttempt().getMasterContainer();
    SchedulerAppReport held = manager.getResourceScheduler().getSchedulerAppInfo(app.getCurrentAppAttempt().getAppAttemptId());
    List<Resource> sizes = held == null ? List.of() : held.getLiveContainers().stream().map(c -> c.getAllocatedResource()).toList();
    try (exchange) {
      exchange.sendResponseHeaders(200, 0);
      new ObjectMapper().writeValue(exchange.getResponseBody(), Map.of(
          "name", app.getName(), "queue", app.getQueue(), "priority", app.getApplicationPriority().getPriority(),
          "finalStatus", app.getFinalApplicationStatus(), "master", master == null ? "" : master.getId().toString(),
          "masterHost", master == null ? "" : master.getNodeId().getHost(), "tags", app.getApplicationTags(),
          "containerMB", sizes.stream().map(Resource::getMemorySize).sorted().toList(),
          "gpus", ha ? sizes.stream().mapToLong(size -> size.getResourceValue(GPU)).sum() : 0));
    }
  }

  /** Serves GET /namenode-calls: how many calls the active NameNode has had, those of the DataNodes included. */
  private void serveNameNodeCalls(HttpExchange exchange) throws IOException {
    long calls = NameNodeAdapter.getRpcServer(dfsCluster.getNameNode(activeNameNode)).getTotalRequests();
    try (exchange) {
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().write((calls + "\n").getBytes(StandardCharsets.UTF_8));
    }
  }

  /**
   * Serves POST /hadoop, whose body is one of Hadoop's commands with a word on each line. It runs as
   * the superuser, and much sooner than a new JVM would. The reply is what it printed.
   */
  private void serveCommand(HttpExchange exchange) throws IOException {
    String[] words = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8).split("\n");
    Configuration conf = withSettings(new HdfsConfiguration());
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    PrintStream out = System.out;
    PrintStream err = System.err;
    int status = 1;
    try {
      System.setOut(new PrintStream(printed));
      System.setErr(System.out);
      Tool tool = switch (words[0]) {
        case "fs" -> new FsShell();
        case "ec" -> new ECAdmin(conf);
        case "crypto" -> new CryptoAdmin(conf);
        case "key" -> new KeyShell();
        case "dfsadmin" -> new DFSAdmin(conf);
        default -> throw new IllegalArgumentException("unknown command " + words[0]);
      };
      status = ToolRunner.run(conf, tool, Arrays.copyOfRange(words, 1, words.length));
    } catch (Exception e) {
      e.printStackTrace();
    } finally {
      System.setOut(out);
      System.setErr(err);
    }
    try (exchange) {
      exchange.sendResponseHeaders(status == 0 ? 200 : 500, 0);
      printed.writeTo(exchange.getResponseBody());
    }
  }

  /** Serves POST /FAULT/ARGUMENT, and answers when the fault has been made. */
  private void serveFault(HttpExchange exchange) throws IOException {
    String[] words = exchange.getRequestURI().getPath().split("/", 3);
    try (exchange) {
      try {
        inject(words[1], words[2]);
        exchange.sendResponseHeaders(204, -1);
      } catch (Exception e) {
        byte[] text = StringUtils.stringifyException(e).getBytes(StandardCharsets.UTF_8); // with its causes
        exchange.sendResponseHeaders(500, text.length);
        exchange.getResponseBody().write(text);
      }
    }
  }

  private void inject(String fault, String argument) throws Exception {
    switch (fault) {
      case "stop-datanode" -> {
        List<String> hosts = dfsCluster.getDataNodes().stream().map(node -> node.getDatanodeId().getHostName()).toList();
        stoppedDataNodes.put(argument, dfsCluster.stopDataNode(hosts.indexOf(argument)));
      }
      case "start-datanode" -> {
        dfsCluster.restartDataNode(stoppedDataNodes.remove(argument), true);
        if (stoppedDataNodes.isEmpty()) { // It waits for every node that the NameNode believes in.
          dfsCluster.waitActive();
        }
      }
      case "observe-namenode" -> dfsCluster.transitionToObserver(1 - activeNameNode);
      case "stop-nodemanager" -> nodeManagers[List.of(HOSTS).indexOf(argument)].stop();
      case "start-nodemanager" -> {
        int i = List.of(HOSTS).indexOf(argument);
        Configuration conf = new YarnConfiguration(nodeManagers[i].getConfig());
        nodeManagers[i] = new NodeManager();
        nodeManagers[i].init(conf);
        nodeManagers[i].start();
        awaitNodeManagers();
      }
      case "close-nodemanager-port" -> { // Its heartbeats go on, so the scheduler still grants containers there.
        Field server = ContainerManagerImpl.class.getDeclaredField("server");
        server.setAccessible(true);
        ((Server) server.get(nodeManagers[List.of(HOSTS).indexOf(argument)].getNMContext().getContainerManager())).stop();
      }
      case "label-node", "unlabel-node" -> {
        RMNodeLabelsManager labels = yarnCluster.getResourceManager().getRMContext().getNodeLabelManager();
        labels.addToCluserNodeLabelsWithDefaultExclusivity(Set.of(LABEL));
        labels.replaceLabelsOnNode(Map.of(NodeId.newInstance(argument, 0), fault.equals("label-node") ? Set.of(LABEL) : Set.of()));
      }
      case "failover-namenode" -> {
        dfsCluster.transitionToStandby(activeNameNode);
        activeNameNode = 1 - activeNameNode;
        dfsCluster.transitionToStandby(activeNameNode); // It may be an observer.
        dfsCluster.transitionToActive(activeNameNode);
      }
      case "failover-resourcemanager" -> {
        StateChangeRequestInfo request = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER_FORCED);
        int active = yarnCluster.getActiveRMIndex();
        yarnCluster.getResourceManager(active).getRMContext().getRMAdminService().transitionToStandby(request);
        yarnCluster.getResourceManager(1 - active).getRMContext().getRMAdminService().transitionToActive(request);
        awaitNodeManagers();
      }
      case "kill-container" -> yarnCluster.getResourceManager().getClientRMService().signalToContainer(
          SignalContainerRequest.newInstance(ContainerId.fromString(argument), SignalContainerCommand.FORCEFUL_SHUTDOWN));
      case "kill-application" -> yarnCluster.getResourceManager().getClientRMService().forceKillApplication(
          KillApplicationRequest.newInstance(ApplicationId.fromString(argument)));
      case "preempt-container" -> {
        ResourceManager manager = yarnCluster.getResourceManager();
        CapacityScheduler scheduler = (CapacityScheduler) manager.getResourceScheduler();
        scheduler.killContainer(scheduler.getRMContainer(ContainerId.fromString(argument)));
      }
      case "announce-preemption" -> {
        CapacityScheduler scheduler = (CapacityScheduler) yarnCluster.getResourceManager().getResourceScheduler();
        ContainerId id = ContainerId.fromString(argument);
        scheduler.markContainerForPreemption(id.getApplicationAttemptId(), scheduler.getRMContainer(id));
      }
      default -> throw new IllegalArgumentException("unknown fault " + fault);
    }
  }
}
