#include "server/wire/listener.h"

#include <sys/epoll.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "server/wire/connection.h"
#include "session/engine.h"
#include "types/log.h"
#include "types/strings.h"

namespace freshet {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr SqlState kTooManyConnections{"53300"};

constexpr size_t kMostSessions = 1000;
// The surplus is for cancel requests, and for clients that are being told that there is no room.
constexpr size_t kMostConnections = kMostSessions + 100;
constexpr auto kLoginTimeout = 60s;
constexpr auto kFarewellTimeout = 1s;
constexpr auto kAcceptRetryDelay = 100ms;

class SocketTransport final : public Transport {
 public:
  explicit SocketTransport(tcp::socket socket) : socket_(std::move(socket)) {
    socket_.set_option(tcp::no_delay(true));
    socket_.set_option(tcp::socket::keep_alive(true));
  }

  size_t ReadSome(std::span<char> buffer) override {
    error_code error;
    size_t size = 0;
    do {
      size = socket_.read_some(asio::buffer(buffer.data(), buffer.size()), error);
    } while (error == asio::error::interrupted);
    return size;
  }

  bool WriteAll(std::string_view bytes) override {
    error_code error;
    while (!bytes.empty() && (!error || error == asio::error::interrupted)) {
      bytes.remove_prefix(socket_.write_some(asio::buffer(bytes.data(), bytes.size()), error));
    }
    return bytes.empty();
  }

  // Wakes the connection's thread. For any thread.
  void ShutDown(tcp::socket::shutdown_type direction) {
    error_code already_closed;
    socket_.shutdown(direction, already_closed);
  }

  int descriptor() { return socket_.native_handle(); }

 private:
  tcp::socket socket_;
};

tcp::endpoint LoopbackEndpoint(const std::string& text, uint16_t port) {
  error_code error;
  const auto address = asio::ip::make_address(text == "localhost" ? "127.0.0.1" : text, error);
  if (error || !address.is_loopback()) {
    throw SqlError(SqlState::kInvalidParameter,
                   Concat("cannot listen on ", Quoted(text),
                          ": clients need no password, so only a loopback address is allowed"));
  }
  return {address, port};
}

}  // namespace

class Listener::Impl final : private ConnectionHost {
 public:
  explicit Impl(const tcp::endpoint& endpoint) {
    acceptor_.open(endpoint.protocol());
    acceptor_.set_option(tcp::acceptor::reuse_address(true));
    acceptor_.bind(endpoint);
  }

  void Run(Engine& engine);

 private:
  struct Peer {
    Peer(tcp::socket socket, Engine& engine, ConnectionHost& host)
        : transport(std::move(socket)), connection(transport, engine, host) {}

    SocketTransport transport;
    Connection connection;
    std::thread thread;
  };

  void Cancel(BackendKey key) override;
  void RequireRoom() override;

  void AcceptNext(Engine& engine);
  void Admit(tcp::socket socket, Engine& engine);
  void Retire(uint64_t id);
  void WatchLogin(uint64_t id);
  void WatchHangUps();
  void EndSessions();

  asio::io_context loop_;
  // Never run. It holds the clients' sockets, so that their traffic does not wake the loop.
  asio::io_context blocking_io_;
  tcp::acceptor acceptor_{loop_};
  asio::steady_timer accept_retry_{loop_};
  asio::signal_set signals_{loop_, SIGTERM, SIGINT};
  // Asio cannot wait for a hang-up alone, but it can wait for an epoll set that does.
  asio::posix::stream_descriptor hang_ups_{loop_, epoll_create1(EPOLL_CLOEXEC)};

  std::mutex mutex_;
  std::condition_variable retired_;
  std::map<uint64_t, std::unique_ptr<Peer>> peers_;
  uint64_t last_id_ = 0;
  size_t live_threads_ = 0;
  std::thread last_retired_;  // Each thread that ends joins the one before it.
};

void Listener::Impl::Run(Engine& engine) {
  acceptor_.listen();
  const tcp::endpoint endpoint = acceptor_.local_endpoint();
  LogInfo(Concat("ready; connect with: psql -h ", endpoint.address().to_string(), " -p ",
                 endpoint.port(), " -U ", kOwner, " ", kDefaultDatabase));
  signals_.async_wait([this](error_code, int) { loop_.stop(); });
  AcceptNext(engine);
  WatchHangUps();
  loop_.run();
  LogInfo("stopping");
  acceptor_.close();
  EndSessions();
}

void Listener::Impl::AcceptNext(Engine& engine) {
  acceptor_.async_accept(blocking_io_, [this, &engine](error_code error, tcp::socket socket) {
    try {
      if (error) throw boost::system::system_error(error);
      Admit(std::move(socket), engine);
      AcceptNext(engine);
    } catch (const std::exception& failure) {
      LogWarning(Concat("could not accept a connection: ", failure.what()));
      accept_retry_.expires_after(kAcceptRetryDelay);
      accept_retry_.async_wait([this, &engine](error_code) { AcceptNext(engine); });
    }
  });
}

void Listener::Impl::Admit(tcp::socket socket, Engine& engine) {
  const std::lock_guard lock(mutex_);
  if (live_threads_ >= kMostConnections) throw std::runtime_error("too many are open");
  const uint64_t id = ++last_id_;
  auto peer =
      std::make_unique<Peer>(std::move(socket), engine, static_cast<ConnectionHost&>(*this));
  epoll_event hang_up{EPOLLRDHUP | EPOLLONESHOT, {.u64 = id}};
  epoll_ctl(hang_ups_.native_handle(), EPOLL_CTL_ADD, peer->transport.descriptor(), &hang_up);
  peer->thread = std::thread([this, id, &connection = peer->connection] {
    connection.Serve();
    Retire(id);
  });
  peers_[id] = std::move(peer);
  ++live_threads_;
  WatchLogin(id);
}

void Listener::Impl::Retire(uint64_t id) {
  std::unique_lock lock(mutex_);
  std::unique_ptr<Peer> peer = std::move(peers_.extract(id).mapped());
  std::thread self = std::move(peer->thread);
  lock.unlock();
  peer.reset();  // Rolls back, and drops temporary objects.
  lock.lock();
  std::thread previous = std::exchange(last_retired_, std::move(self));
  --live_threads_;
  retired_.notify_all();
  lock.unlock();
  if (previous.joinable()) previous.join();
}

void Listener::Impl::WatchLogin(uint64_t id) {
  const auto timer = std::make_shared<asio::steady_timer>(loop_, kLoginTimeout);
  timer->async_wait([this, id, timer](error_code) {
    const std::lock_guard lock(mutex_);
    const auto found = peers_.find(id);
    if (found == peers_.end() || found->second->connection.is_logged_in()) return;
    found->second->transport.ShutDown(tcp::socket::shutdown_both);
  });
}

// A running statement does not read its socket, so it would never notice that its client has gone.
void Listener::Impl::WatchHangUps() {
  hang_ups_.async_wait(asio::posix::descriptor_base::wait_read, [this](error_code) {
    const std::lock_guard lock(mutex_);
    for (epoll_event event{}; epoll_wait(hang_ups_.native_handle(), &event, 1, 0) == 1;) {
      const auto found = peers_.find(uint64_t{event.data.u64});
      if (found != peers_.end()) found->second->connection.Terminate();
    }
    WatchHangUps();
  });
}

void Listener::Impl::EndSessions() {
  std::unique_lock lock(mutex_);
  const auto all_ended = [this] { return live_threads_ == 0; };
  for (const auto& [id, peer] : peers_) {
    peer->connection.TerminateForShutdown();
    peer->transport.ShutDown(tcp::socket::shutdown_receive);
  }
  retired_.wait_for(lock, kFarewellTimeout, all_ended);
  // Those that remain are writing to clients that do not read.
  for (const auto& [id, peer] : peers_) peer->transport.ShutDown(tcp::socket::shutdown_both);
  retired_.wait(lock, all_ended);
  if (last_retired_.joinable()) last_retired_.join();
}

void Listener::Impl::Cancel(BackendKey key) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, peer] : peers_) peer->connection.CancelIfKeyIs(key);
}

void Listener::Impl::RequireRoom() {
  const std::lock_guard lock(mutex_);
  if (peers_.size() <= kMostSessions) return;
  throw SqlError(kTooManyConnections, Concat("too many connections: the limit is ", kMostSessions));
}

Listener::Listener(const std::string& address, uint16_t port) {
  try {
    impl_ = std::make_unique<Impl>(LoopbackEndpoint(address, port));
  } catch (const boost::system::system_error& error) {
    throw SqlError(SqlState::kIoError, Concat("cannot listen on ", address, " port ", port, ": ",
                                              ToLower(error.code().message())));
  }
}

Listener::~Listener() = default;

void Listener::Run(Engine& engine) { impl_->Run(engine); }

}  // namespace freshet
