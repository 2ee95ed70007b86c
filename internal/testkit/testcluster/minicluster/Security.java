import java.io.File;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.kms.server.KMSWebServer;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.kerby.kerberos.kerb.client.KrbClient;
import org.apache.kerby.kerberos.kerb.server.KdcConfigKey;
import org.apache.kerby.kerberos.kerb.server.SimpleKdcServer;

/**
 * The Kerberos KDC and Hadoop's key server, with their files in ./kerberos and ./kms.
 *
 * <p>All servers are hdfs/localhost. The users are alice, who may act as bob and has a ticket in
 * ./kerberos/ticket, and etl/gateway, whose user name is batch. Each principal has NAME.keytab.
 */
final class Security {
  private static final String REALM = "EXAMPLE.COM";
  private static final String SERVERS = "hdfs/localhost@" + REALM;
  private static final String WEB = "HTTP/localhost@" + REALM;
  private static final File DIR = new File("kerberos").getAbsoluteFile();

  /** Starts the KDC, logs this process in, and adds to the clients' and the servers' settings. */
  static void startKerberos(String protection, Configuration core, Configuration hdfs, Configuration yarn,
      Configuration servers) throws Exception {
    DIR.mkdirs();
    SimpleKdcServer kdc = new SimpleKdcServer();
    kdc.setWorkDir(DIR);
    kdc.setKdcRealm(REALM);
    kdc.setKdcHost("127.0.0.1");
    kdc.setKdcTcpPort(MiniCluster.reservePort());
    kdc.setAllowUdp(false);
    kdc.getKdcConfig().setString(KdcConfigKey.ENCRYPTION_TYPES, "aes256-cts-hmac-sha1-96 aes128-cts-hmac-sha1-96");
    kdc.init(); // It writes krb5.conf, and points Java to it.
    kdc.start();
    for (String principal : List.of(SERVERS, WEB, "alice@" + REALM, "etl/gateway@" + REALM)) {
      kdc.createPrincipal(principal);
      kdc.exportPrincipal(principal, new File(keytab(principal)));
    }
    KrbClient client = kdc.getKrbClient();
    client.storeTicket(client.requestTgt("alice@" + REALM, new File(keytab("alice"))), new File(DIR, "ticket"));

    core.set("hadoop.security.authentication", "kerberos");
    core.set("hadoop.rpc.protection", protection);
    core.set("hadoop.security.auth_to_local", "RULE:[2:$1@$0](etl@.*)s/.*/batch/\nDEFAULT");
    hdfs.set("dfs.data.transfer.protection", protection);
    hdfs.set("dfs.encrypt.data.transfer.cipher.suites", "AES/CTR/NoPadding");
    hdfs.set("dfs.namenode.kerberos.principal", "hdfs/_HOST@" + REALM);
    yarn.set("yarn.resourcemanager.principal", "hdfs/_HOST@" + REALM);

    for (String role : List.of("dfs.namenode.", "dfs.datanode.")) {
      servers.set(role + "kerberos.principal", SERVERS);
      servers.set(role + "keytab.file", keytab(SERVERS));
    }
    for (String role : List.of("yarn.resourcemanager.", "yarn.nodemanager.")) {
      servers.set(role + "principal", SERVERS);
      servers.set(role + "keytab", keytab(SERVERS));
    }
    servers.set("dfs.web.authentication.kerberos.principal", WEB);
    servers.set("dfs.web.authentication.kerberos.keytab", keytab(WEB));
    servers.set("dfs.block.access.token.enable", "true");
    servers.set("ignore.secure.ports.for.testing", "true"); // The DataNodes' web pages need no TLS.
    if (protection.equals("authentication")) { // A test waits for a token to be renewed.
      servers.set("dfs.namenode.delegation.token.renew-interval", "30000");
    }

    Configuration login = new Configuration();
    core.forEach(entry -> login.set(entry.getKey(), entry.getValue()));
    UserGroupInformation.setConfiguration(login);
    UserGroupInformation.loginUserFromKeytab(SERVERS, keytab(SERVERS));
  }

  private static String keytab(String principal) {
    return new File(DIR, principal.split("[/@]")[0] + ".keytab").getPath();
  }

  /** Starts the key server, and returns its URI. proxy may act as bob. */
  static String startKeyServer(boolean kerberos, String proxy) throws Exception {
    Path dir = Path.of("kms").toAbsolutePath();
    int port = MiniCluster.reservePort();
    Configuration conf = new Configuration(false);
    conf.set("hadoop.kms.http.host", "127.0.0.1");
    conf.setInt("hadoop.kms.http.port", port);
    conf.set("hadoop.kms.key.provider.uri", "jceks://file@" + dir + "/keys.jceks");
    conf.set("hadoop.kms.proxyuser." + proxy + ".users", "bob");
    conf.set("hadoop.kms.proxyuser." + proxy + ".hosts", "*");
    if (kerberos) {
      conf.set("hadoop.kms.authentication.type", "kerberos");
      conf.set("hadoop.kms.authentication.kerberos.principal", WEB);
      conf.set("hadoop.kms.authentication.kerberos.keytab", keytab(WEB));
      conf.set("hadoop.kms.authentication.kerberos.name.rules", "DEFAULT");
    }
    MiniCluster.write(conf, dir.resolve("kms-site.xml"));
    Files.copy(Path.of("server", "core-site.xml"), dir.resolve("core-site.xml"));
    Configuration rights = new Configuration(false);
    for (String operation : List.of("MANAGEMENT", "GENERATE_EEK", "DECRYPT_EEK", "READ")) {
      rights.set("default.key.acl." + operation, "*");
    }
    MiniCluster.write(rights, dir.resolve("kms-acls.xml"));
    System.setProperty("kms.config.dir", dir.toString());
    System.setProperty("log4j.configuration", "log4j.properties");
    Thread server = new Thread(() -> {
      try {
        KMSWebServer.main(new String[0]);
      } catch (Exception e) {
        e.printStackTrace();
        Runtime.getRuntime().halt(1);
      }
    });
    server.start();
    while (!isListening(port)) {
      Thread.sleep(50);
    }
    return "kms://http@localhost:" + port + "/kms";
  }

  private static boolean isListening(int port) {
    try (Socket probe = new Socket(InetAddress.getLoopbackAddress(), port)) {
      return true;
    } catch (java.io.IOException refused) {
      return false;
    }
  }
}
