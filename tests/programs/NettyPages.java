// SPDX-License-Identifier: MIT
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;

/** An HTTP server on loopback that answers from Netty's pooled direct memory. It prints its port. */
public final class NettyPages {
    private static final int EVENT_LOOPS = 4;
    private static final int LONGEST_REQUEST = 1 << 16;

    private NettyPages() {}

    private static final class Responder extends SimpleChannelInboundHandler<FullHttpRequest> {
        private final Load load;

        Responder(Load load) {
            this.load = load;
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            ByteBuf page = context.alloc().directBuffer();
            page.writeCharSequence(request.uri() + load.words(100 * load.weight()), StandardCharsets.UTF_8);
            FullHttpResponse response =
                    new DefaultFullHttpResponse(request.protocolVersion(), HttpResponseStatus.OK, page);
            HttpUtil.setContentLength(response, page.readableBytes());
            context.writeAndFlush(response);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Load load = new Load(args);
        Channel server = new ServerBootstrap()
                .group(new NioEventLoopGroup(EVENT_LOOPS))
                .channel(NioServerSocketChannel.class)
                .childHandler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline().addLast(new HttpServerCodec(),
                                new HttpObjectAggregator(LONGEST_REQUEST), new Responder(load));
                    }
                })
                .bind("127.0.0.1", 0).sync().channel();
        System.out.println("port " + ((InetSocketAddress) server.localAddress()).getPort());
        while (load.goesOn()) {
            Thread.sleep(100);
        }
        System.exit(0);
    }
}
